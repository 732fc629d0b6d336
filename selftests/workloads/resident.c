// SPDX-License-Identifier: GPL-2.0
/*
 * resident FILE: holds memory of each kind, split between the first and the
 * last node, and then forks. Both processes wait to be killed. For each kind it
 * prints a line of shell:
 *
 *	KIND=(ADDRESS PAGES_ON_FIRST_NODE PAGES_ON_LAST_NODE [FILE_ID])
 *
 * Another process has filled the segments; these have mapped few of the pages.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/memory.h"
#include "lib/nodes.h"
#include "lib/placed.h"
#include "lib/task.h"
#include "lib/util.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define REGION_PAGES 64
#define REGION_BYTES (REGION_PAGES * page_bytes())
#define PAGES_REWRITTEN 5
#define NO_FILE (-1)

static struct {
	char *memory;
	size_t near, far;
} split;

static char *anonymous;

/* A hole at each end keeps the mapping from merging with its neighbours. */
static char *map(size_t bytes, int flags, int fd)
{
	char *room = map_base_pages(3 * HUGE_BYTES / page_bytes());
	char *memory = room + HUGE_BYTES - (uintptr_t)room % HUGE_BYTES;

	MUST(mprotect(room, 3 * HUGE_BYTES, PROT_NONE));
	flags |= MAP_FIXED | (fd == NO_FILE ? MAP_ANONYMOUS : 0);
	if (mmap(memory, bytes, READ_WRITE, flags, fd, 0) == MAP_FAILED)
		die("cannot map memory: %m");
	return memory;
}

static void fill_split(long unused __attribute__((unused)))
{
	touch_on_node(split.memory, split.near, near_node);
	touch_on_node(split.memory + split.near * page_bytes(), split.far,
		      far_node);
}

/* The handle of a tmpfs file begins with its generation. */
static void print_id(int fd)
{
	struct {
		struct file_handle head;
		uint32_t words[MAX_HANDLE_SZ / sizeof(uint32_t)];
	} handle = { .head.handle_bytes = MAX_HANDLE_SZ };
	struct stat file;
	int mount;

	MUST(fstat(fd, &file));
	printf(" %u:%u:%ju", major(file.st_dev), minor(file.st_dev),
	       (uintmax_t)file.st_ino);
	if (file.st_blksize != HUGE_BYTES &&
	    !name_to_handle_at(fd, "", &handle.head, &mount, AT_EMPTY_PATH))
		printf(":%" PRIu32, handle.words[0]);
}

static void announce(const char *kind, const char *memory, size_t near,
		     size_t far, int fd)
{
	printf("%s=(%p %zu %zu", kind, memory, near, far);
	if (fd != NO_FILE)
		print_id(fd);
	puts(")");
}

static char *hold_private(const char *kind, size_t near, size_t far)
{
	split = (typeof(split)){ map(REGION_BYTES, MAP_PRIVATE, NO_FILE), near,
				 far };
	fill_split(0);
	announce(kind, split.memory, near, far, NO_FILE);
	return split.memory;
}

static void hold_segment(const char *kind, char *memory, size_t near,
			 size_t far, int fd)
{
	split = (typeof(split)){ memory, near, far };
	join(spawn(fill_split, 0));
	touch_pages(memory, 1);
	announce(kind, memory, near, far, fd);
}

/* It is mapped twice, and once only in part. */
static void hold_file(const char *kind, int fd, size_t near, size_t far)
{
	MUST(ftruncate((int)MUST(fd), (off_t)REGION_BYTES));
	hold_segment(kind, map(REGION_BYTES, MAP_SHARED, fd), near, far, fd);
	touch_pages(map(page_bytes(), MAP_SHARED, fd), 1);
}

static void hold_sysv(const char *kind, size_t near, size_t far)
{
	int id = (int)MUST(shmget(IPC_PRIVATE, REGION_BYTES, 0600));

	hold_segment(kind, shmat(id, NULL, 0), near, far, NO_FILE);
	MUST(shmctl(id, IPC_RMID, NULL));
}

/* Some pages are the process's own copies, and some are the file's. */
static void hold_copies(int fd, size_t far)
{
	char *memory = map(REGION_BYTES, MAP_PRIVATE, fd);

	touch_on_node(memory, far, far_node);
	(void)*(volatile char *)(memory + far * page_bytes());
	announce("copies", memory, 0, far, NO_FILE);
}

static void hold_hugetlb(void)
{
	uint64_t pool = set_hugetlb_pool(far_node, 2);
	int fd = (int)MUST(memfd_create("huge", MFD_HUGETLB));
	char *shared = map(HUGE_BYTES, MAP_SHARED, fd);
	char *private = map(HUGE_BYTES, MAP_PRIVATE | MAP_HUGETLB, NO_FILE);

	touch_on_node(shared, 1, far_node);
	touch_on_node(private, 1, far_node);
	set_hugetlb_pool(far_node, pool);
	announce("huge_shared", shared, 0, HUGE_BYTES / page_bytes(), fd);
	announce("huge_private", private, 0, HUGE_BYTES / page_bytes(),
		 NO_FILE);
}

static void rewrite_and_wait(long count)
{
	touch_on_node(anonymous, count, far_node);
	printf("child=%d\nrewritten=%ld\nready=1\n", getpid(), count);
	fflush(stdout);
	pause();
}

int main(int argc, char **argv)
{
	int file;

	if (argc != 2)
		die("usage: resident FILE");
	nodes_find();
	anonymous = hold_private("anonymous", 10, 20);
	(void)*(volatile char *)(anonymous + (REGION_PAGES - 1) * page_bytes());
	MUST(mprotect(hold_private("protected", 3, 4), REGION_BYTES,
		      PROT_NONE));

	hold_sysv("sysv", 5, 6);
	hold_sysv("second_sysv", 2, 1);
	hold_segment("shared_anonymous", map(REGION_BYTES, MAP_SHARED, NO_FILE),
		     12, 13, NO_FILE);
	hold_file("memfd", memfd_create("resident", 0), 9, 11);
	hold_file("posix",
		  shm_open("/memnode_resident", O_RDWR | O_CREAT, 0600), 7, 8);
	MUST(shm_unlink("/memnode_resident"));
	file = open(argv[1], O_RDWR | O_CREAT, 0600);
	hold_file("file", file, 14, 15);
	hold_copies(file, 2);
	hold_hugetlb();

	spawn(rewrite_and_wait, PAGES_REWRITTEN);
	pause();
	return 0;
}
