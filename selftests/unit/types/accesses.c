// SPDX-License-Identifier: GPL-2.0
/*
 * Makes accesses of known types. A fault tells each one's instruction and
 * address, which go to standard output with the right answer: "TYPE/FIELD", or
 * "-" where there must be none. Then it waits for its input to end.
 */
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define APART __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

typedef struct {
	int x, y;
} point_t;

struct link {
	struct link *next, *prev;
};

struct node {
	long key;
	point_t corners[2];
	unsigned int ready : 1, kind : 3;
	int between;
	unsigned char level : 5;
	union {
		uint64_t word;
		struct {
			uint32_t low, high;
		};
	};
	struct link link;
	struct node *child;
	short counts[100];
	int tail[];
};

struct pair {
	long first, second, third;
};

struct frame {
	char below[2 * PAGE];
	long middle;
	char above[2 * PAGE];
};

struct __attribute__((aligned(PAGE))) table {
	struct pair grid[3][4];
};

void *library_variable(void);
struct node *root;
struct table table;
static volatile uintptr_t instruction, address;

static void *page_of(const volatile void *place)
{
	return (char *)place - (uintptr_t)place % PAGE;
}

static void on_fault(int signal __attribute__((unused)), siginfo_t *info,
		     void *context)
{
	instruction = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	address = (uintptr_t)info->si_addr;
	mprotect(page_of(info->si_addr), PAGE, PROT_READ | PROT_WRITE);
}

#define EXPECT(answer, place, call)                                     \
	do {                                                            \
		mprotect(page_of(place), PAGE, PROT_NONE);              \
		KEEP(call);                                             \
		printf("%lx %lx %s\n", instruction, address, (answer)); \
	} while (0)

static inline long key_of(const struct node *node)
{
	return node->key;
}

/* Not static, so that no compiler changes what they take. */
/* clang-format off */
APART long nested(struct node *node) { return node->corners[1].y; }
APART long indexed(struct node *node, long i) { return node->counts[i]; }
APART long element(struct pair *pairs, long i) { return pairs[i].second; }
APART long bits(struct node *node) { return node->level; }
APART long flags(struct node *node) { return node->kind; }
APART long word(struct node *node) { return node->word; }
APART long half(struct node *node) { return node->high; }
APART long flexible(struct node *node) { return node->tail[5]; }
APART long aliased(point_t *point) { return point->y; }
APART long scalar(double *values, long i) { return values[i] > 0; }
APART long chained(struct node *node) { return node->child->link.prev != NULL; }
APART long inlined(void *opaque) { return key_of(opaque); }
APART struct node *find(struct node *node) { KEEP(node); return node->child; }
APART long returned(struct node *node) { return find(node)->key + 1; }
APART long through_global(void) { return root->key; }
APART long untyped(void *memory) { return *(long *)memory; }
APART long payload(struct pair *header) { return *(long *)(header + 1); }
/* clang-format on */

APART long container(struct link *link)
{
	struct node *node =
		(void *)((char *)link - offsetof(struct node, link));
	long key = node->key;

	KEEP(key);
	return key;
}

APART long summed(struct pair *pairs, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++) {
		sum += pairs[i].third;
		KEEP(sum);
	}
	return sum;
}

/* The register that held the node holds something else by the access. */
APART long reused(struct node *node)
{
	void *memory = node;

	__asm__ volatile("mov (%0), %0" : "+r"(memory));
	return *(long *)memory;
}

/* Two paths leave different types in one register. */
APART long joined(struct node *node, long which)
{
	void *memory = node->child;

	if (which) {
		KEEP(which);
		memory = node->link.next;
	}
	return *(volatile long *)memory;
}

APART static void on_stack(void)
{
	volatile struct frame frame;

	frame.middle = 1;
	EXPECT("struct frame/middle", &frame.middle, frame.middle);
}

APART static void on_heap(struct node *node, struct node *parent)
{
	EXPECT("struct node/corners[1].y", node, nested(node));
	EXPECT("struct node/counts[]", node, indexed(node, 7));
	EXPECT("struct pair/second", node, element((void *)node, 5));
	EXPECT("struct node/level", node, bits(node));
	EXPECT("struct node/ready|kind", node, flags(node));
	EXPECT("struct node/word", node, word(node));
	EXPECT("struct node/high", node, half(node));
	EXPECT("struct node/tail[]", node, flexible(node));
	EXPECT("point_t/y", node, aliased((void *)node));
	EXPECT("double/", node, scalar((void *)node, 3));
	EXPECT("struct node/link.prev", node, chained(parent));
	EXPECT("struct node/key", node, inlined(node));
	EXPECT("struct node/key", node, returned(parent));
	EXPECT("struct node/key", node, through_global());
	EXPECT("struct node/key", node, container(&node->link));
	EXPECT("struct pair/third", node, summed((void *)node, 9));
	EXPECT("-", node, untyped(node));
	EXPECT("-", node, payload((void *)node));
	EXPECT("-", node, reused(parent));
	EXPECT("-", node, joined(parent, 1));
}

APART static void in_globals(void)
{
	static struct table inner;
	long *cell = &table.grid[2][1].third;

	EXPECT("struct table/grid[2][1].third", cell, untyped(cell));
	EXPECT("struct table/grid[0][0].first", &inner, untyped(&inner));
	EXPECT("struct secret/value", library_variable(),
	       untyped(library_variable()));
}

int main(void)
{
	const struct sigaction action = { .sa_sigaction = on_fault,
					  .sa_flags = SA_SIGINFO };
	struct node *parent = aligned_alloc(PAGE, 2 * PAGE);
	char byte;

	root = (void *)((char *)parent + PAGE);
	*parent = (struct node){ .key = (long)root,
				 .link.next = (void *)root,
				 .child = root };
	sigaction(SIGSEGV, &action, NULL);
	in_globals();
	on_heap(root, parent);
	on_stack();
	free(parent);
	fclose(stdout);
	return read(STDIN_FILENO, &byte, 1) < 0;
}
