// SPDX-License-Identifier: GPL-2.0
/*
 * innocent PATTERN: a program whose memory is placed well, although its counts
 * resemble those of one that is not. It needs two nodes.
 */
#include <numa.h>
#include <numaif.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/memory.h"
#include "lib/nodes.h"
#include "lib/scan.h"
#include "lib/util.h"

#define PAGES 4096
#define SCAN_TIME (NSEC_PER_SEC / 2)
#define CHILDREN 40
#define VISITS 10
#define ROUNDS 100000

static char *halves;

static size_t bytes(size_t pages)
{
	return pages * page_bytes();
}

static void *use_half(void *second)
{
	char *half = halves + (second ? bytes(PAGES) : 0);

	run_on_node(second ? far_node : near_node);
	touch_pages(half, PAGES);
	scan_for(half, bytes(PAGES), SCAN_TIME);
	return NULL;
}

/* Each thread keeps to its own half, and the main one outlives the other. */
static void then_exit(void)
{
	pthread_t thread;

	halves = map_base_pages(2UL * PAGES);
	if (pthread_create(&thread, NULL, use_half, halves) || use_half(NULL) ||
	    pthread_join(thread, NULL))
		die("cannot run the second thread");
}

static void then_unmap(void)
{
	then_exit();
	MUST(munmap(halves, 2 * bytes(PAGES)));
}

static void then_exec(void)
{
	then_exit();
	MUST(execlp("true", "true", NULL));
}

/* As the scheduler does, each child starts its life on the other node. */
static void fork_afar(void)
{
	run_on_node(near_node);
	for (int i = 0; i < CHILDREN; i++) {
		if (!MUST(fork())) {
			run_on_node(far_node);
			MUST(execlp("true", "true", NULL));
		}
		MUST(wait(NULL));
	}
}

static void wait_for(const char *path, const char *label, uint64_t least)
{
	uint64_t end = deadline();

	while (read_number(path, label) < least) {
		if (!nap_before(end))
			die("'%s' in %s stays under %llu", label, path,
			    (unsigned long long)least);
	}
}

static char *offer_to_kernel(int advice)
{
	char *memory = map_base_pages(PAGES);

	run_on_node(near_node);
	touch_pages(memory, PAGES);
	MUST(madvise(memory, bytes(PAGES), advice));
	return memory;
}

static void collapse(void)
{
	char *memory = offer_to_kernel(MADV_HUGEPAGE);

	wait_for("/proc/self/smaps_rollup",
		 "AnonHugePages:", bytes(PAGES) / 1024 * 3 / 4);
	scan_for(memory, bytes(PAGES), SCAN_TIME);
}

static void merge(void)
{
	offer_to_kernel(MADV_MERGEABLE);
	wait_for("/sys/kernel/mm/ksm/pages_sharing", "", PAGES * 3 / 4);
}

static void bind_afar(void)
{
	char *memory = map_base_pages(PAGES);

	run_on_node(near_node);
	numa_tonode_memory(memory, bytes(PAGES), far_node);
	touch_pages(memory, PAGES);
	scan_for(memory, bytes(PAGES), SCAN_TIME);
}

static void interleave(void)
{
	char *memory = map_base_pages(PAGES);

	run_on_node(near_node);
	numa_interleave_memory(memory, bytes(PAGES), numa_all_nodes_ptr);
	touch_pages(memory, PAGES);
	run_on_node(far_node);
	scan_for(memory, bytes(PAGES), SCAN_TIME);
}

static void there_and_back(void)
{
	char *memory = map_base_pages(PAGES);

	run_on_node(near_node);
	touch_pages(memory, PAGES);
	move_pages_to(memory, PAGES, far_node);
	move_pages_to(memory, PAGES, near_node);
}

static struct neighbours {
	volatile long written, read;
} __attribute__((aligned(64))) neighbours;

/* An emulator interrupts only at jump targets, so the loops start with these. */
static __attribute__((noinline)) void write_field(struct neighbours *pair)
{
	for (long i = ROUNDS; i; i--) {
		pair->written = 1;
		__asm__ volatile("" : "+r"(i));
	}
}

static __attribute__((noinline)) void read_field(struct neighbours *pair)
{
	for (long i = ROUNDS; i; i--) {
		(void)pair->read;
		__asm__ volatile("" : "+r"(i));
	}
}

static void visit(int node, void (*use)(struct neighbours *), uint64_t time)
{
	run_on_node(node);
	for (uint64_t end = cpu_time() + time; cpu_time() < end;)
		use(&neighbours);
}

static void visit_both(uint64_t time)
{
	visit(near_node, write_field, time);
	visit(far_node, read_field, time);
}

static void one_thread(void)
{
	visit_both(SCAN_TIME);
}

static void hopping_thread(void)
{
	for (int i = 0; i < VISITS; i++)
		visit_both(SCAN_TIME / VISITS);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} patterns[] = {
		{ "exit", then_exit },
		{ "unmap", then_unmap },
		{ "exec", then_exec },
		{ "fork", fork_afar },
		{ "collapse", collapse },
		{ "merge", merge },
		{ "bind", bind_afar },
		{ "interleave", interleave },
		{ "there_and_back", there_and_back },
		{ "one_thread", one_thread },
		{ "hopping_thread", hopping_thread },
	};

	nodes_find();
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(patterns); i++) {
		if (!strcmp(argv[1], patterns[i].name)) {
			patterns[i].run();
			return 0;
		}
	}
	die("usage: innocent PATTERN");
}
