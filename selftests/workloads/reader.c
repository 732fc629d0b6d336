// SPDX-License-Identifier: GPL-2.0
/*
 * reader STEP...
 *
 * Maps regions and reads them. For each it prints a line of JSON with its kind,
 * its addresses and, as the kernel tells them, its device, inode and generation.
 *
 *	on=NODE, home=NODE	where to run, and where new pages go
 *	weight=N		how often later regions are read in a round
 *	anon, heap, stack, shmem, sysv, memfd, hugetlb, moved[=PATH],
 *	file=PATH, copy=PATH	a region; a path is of a file to create
 *	onto=PATH, into=PATH	anonymous memory that has moved, or grown, to
 *				where the file was
 *	blank=PATH		as onto, but it is never written
 *	onto-heap		it has moved to where the heap was
 *	moved-copy=PATH		a copy has moved to where shared memory was
 *	fork			go on in a child, and wait for it
 *	ready			print an empty line
 *	read=MS			read all regions for that long
 *	create=PATH, lookup=MS	make a file, and look its name up
 */
#include <fcntl.h>
#include <inttypes.h>
#include <numaif.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/nodes.h"
#include "lib/util.h"

#define REGION_BYTES (256 * 1024UL)
#define REGION_WORDS (REGION_BYTES / sizeof(long))
#define MAX_REGIONS 16
#define NO_FILE (-1)

/* Not static, so that the compiler leaves them whole and under these names. */
void fill_region(volatile long *words);
long read_region(const volatile long *words);

static struct region {
	long *words;
	unsigned int weight;
} regions[MAX_REGIONS];
static size_t nr_regions;
static unsigned int weight = 1;
static const char *created;

__attribute__((noinline)) void fill_region(volatile long *words)
{
	for (size_t i = 0; i < REGION_WORDS; i++)
		words[i] = 1;
}

/* An emulator interrupts only at jump targets, so the load must come first. */
__attribute__((noinline)) long read_region(const volatile long *words)
{
	const volatile long *end = words + REGION_WORDS;
	long sum = 0;

	do
		/* NOLINTNEXTLINE(*.uninitialized.Assign): the stack is filled first */
		sum += *words;
	while (++words != end);
	return sum;
}

static void *checked(void *memory)
{
	if (memory == MAP_FAILED)
		die("cannot map a region: %m");
	return memory;
}

static void *map(int flags, int fd)
{
	if (fd == NO_FILE)
		flags |= MAP_ANONYMOUS;
	else
		MUST(ftruncate(fd, REGION_BYTES));
	return checked(
		mmap(NULL, REGION_BYTES, PROT_READ | PROT_WRITE, flags, fd, 0));
}

/* Far from all else, so that no earlier mapping was ever there. */
static void *map_and_move(int fd)
{
	char *target = (char *)sbrk(0) + (nr_regions + 1) * 1024 * MIB;

	target -= (uintptr_t)target % page_bytes();
	return checked(mremap(map(fd == NO_FILE ? MAP_PRIVATE : MAP_SHARED, fd),
			      REGION_BYTES, REGION_BYTES,
			      MREMAP_MAYMOVE | MREMAP_FIXED, target));
}

/* Only memory that has been written keeps a trace of its first address. */
static void *move_onto(void *former, int fd)
{
	char *memory = map(MAP_PRIVATE, fd);

	memory[0] = 1;
	return checked(mremap(memory, REGION_BYTES, REGION_BYTES,
			      MREMAP_MAYMOVE | MREMAP_FIXED, former));
}

static void *grow_into(int fd)
{
	const int protection = PROT_READ | PROT_WRITE;
	char *memory = checked(mmap(NULL, 2 * REGION_BYTES, protection,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	char *former = checked(mmap(memory + REGION_BYTES, REGION_BYTES,
				    protection, MAP_PRIVATE | MAP_FIXED, fd,
				    0));

	MUST(munmap(former, REGION_BYTES));
	checked(mremap(memory, REGION_BYTES, 2 * REGION_BYTES, 0));
	return former;
}

/* The heap goes on above it, so that malloc() is not disturbed. */
static void *piece_of_heap(void)
{
	char *piece = checked(sbrk(2 * REGION_BYTES));

	return piece + -(uintptr_t)piece % page_bytes();
}

static void *attach_segment(void)
{
	int id = (int)MUST(shmget(IPC_PRIVATE, REGION_BYTES, 0600));
	void *memory = checked(shmat(id, NULL, 0));

	MUST(shmctl(id, IPC_RMID, NULL));
	return memory;
}

static void *map_kind(const char *kind, int fd, long *stack)
{
	if (!strcmp(kind, "moved"))
		return map_and_move(fd);
	if (!strcmp(kind, "onto") || !strcmp(kind, "blank"))
		return move_onto(map(MAP_PRIVATE, fd), NO_FILE);
	if (!strcmp(kind, "onto-heap"))
		return move_onto(piece_of_heap(), NO_FILE);
	if (!strcmp(kind, "moved-copy"))
		return move_onto(map(MAP_SHARED, NO_FILE), fd);
	if (!strcmp(kind, "into"))
		return grow_into(fd);
	if (!strcmp(kind, "anon") || !strcmp(kind, "copy"))
		return map(MAP_PRIVATE, fd);
	if (!strcmp(kind, "shmem") || fd != NO_FILE)
		return map(MAP_SHARED, fd);
	if (!strcmp(kind, "hugetlb"))
		return map(MAP_PRIVATE | MAP_HUGETLB, NO_FILE);
	if (!strcmp(kind, "heap"))
		return checked(sbrk(REGION_BYTES));
	if (!strcmp(kind, "stack"))
		return stack;
	if (!strcmp(kind, "sysv"))
		return attach_segment();
	die("unknown step '%s'", kind);
}

static void print_inode(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512], *next;

	while (maps && fgets(line, sizeof(line), maps)) {
		unsigned long major, minor;

		if (strtoul(line, &next, 16) > address ||
		    strtoul(next + 1, &next, 16) <= address)
			continue;
		strtoul(next + strlen(" rwxp"), &next, 16);
		major = strtoul(next, &next, 16);
		minor = strtoul(next + 1, &next, 16);
		if (major || minor)
			printf(",\"dev\":\"%lu:%lu\",\"inode\":%lu", major,
			       minor, strtoul(next, NULL, 10));
	}
	if (maps)
		fclose(maps);
}

/* A file handle of tmpfs begins with it. */
static void print_generation(int fd)
{
	struct file_handle *handle = zalloc(sizeof(*handle) + MAX_HANDLE_SZ);
	uint32_t generation;
	int mount;

	handle->handle_bytes = MAX_HANDLE_SZ;
	MUST(name_to_handle_at(fd, "", handle, &mount, AT_EMPTY_PATH));
	memcpy(&generation, handle->f_handle, sizeof(generation));
	printf(",\"generation\":%" PRIu32, generation);
	free(handle);
}

static int create_file(const char *path)
{
	return (int)MUST(open(path, O_RDWR | O_CREAT | O_EXCL, 0600));
}

static void add_region(const char *kind, const char *path, long *stack)
{
	int fd = path[0] ? create_file(path) : NO_FILE;
	long *words;

	if (!strcmp(kind, "memfd"))
		fd = (int)MUST(memfd_create("reader", 0));
	if (nr_regions == MAX_REGIONS)
		die("too many regions");
	words = map_kind(kind, fd, stack);
	regions[nr_regions++] = (struct region){ words, weight };
	if (strcmp(kind, "blank"))
		fill_region(words);
	else
		read_region(words);

	printf("{\"kind\":\"%s\",\"start\":%" PRIuPTR ",\"end\":%" PRIuPTR,
	       kind, (uintptr_t)words, (uintptr_t)words + REGION_BYTES);
	print_inode((uintptr_t)words);
	if (path[0])
		print_generation(fd);
	puts("}");
}

static void read_all(void)
{
	for (size_t i = 0; i < nr_regions; i++) {
		for (unsigned int round = 0; round < regions[i].weight; round++)
			read_region(regions[i].words);
	}
}

static void look_up(void)
{
	for (int i = 0; i < 100; i++)
		MUST(access(created, F_OK));
}

static void repeat(void (*work)(void), unsigned int milliseconds)
{
	uint64_t end = monotonic_ns() + milliseconds * (NSEC_PER_SEC / 1000);

	while (monotonic_ns() < end)
		work();
}

static void continue_in_child(void)
{
	if (MUST(fork())) {
		MUST(wait(NULL));
		exit(EXIT_SUCCESS);
	}
	MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
}

static void run_step(const char *name, const char *value, long *stack)
{
	unsigned int number = strtoul(value, NULL, 10);

	if (!strcmp(name, "on"))
		run_on_node((int)number);
	else if (!strcmp(name, "home"))
		set_policy(MPOL_BIND, (int)number);
	else if (!strcmp(name, "weight"))
		weight = number;
	else if (!strcmp(name, "fork"))
		continue_in_child();
	else if (!strcmp(name, "ready"))
		puts("");
	else if (!strcmp(name, "read"))
		repeat(read_all, number);
	else if (!strcmp(name, "create"))
		close(create_file(created = value));
	else if (!strcmp(name, "lookup"))
		repeat(look_up, number);
	else
		add_region(name, value, stack);
}

int main(int argc, char **argv)
{
	long stack[REGION_WORDS]; /* untouched, so that home= places it */

	setlinebuf(stdout);
	for (int i = 1; i < argc; i++) {
		char *value = argv[i];
		const char *name = strsep(&value, "=");

		run_step(name, value ? value : "", stack);
	}
	return EXIT_SUCCESS;
}
