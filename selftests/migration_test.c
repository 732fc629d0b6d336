// SPDX-License-Identifier: GPL-2.0
/* Pages that the kernel moves keep their allocator and take a new home. */
#include <fcntl.h>
#include <limits.h>
#include <numa.h>
#include <numaif.h>

#include "lib/harness.h"
#include "lib/memory.h"
#include "lib/task.h"

#define AMOUNT 1000
#define BALANCING "/proc/sys/kernel/numa_balancing"
#define CPU_LIST_FRACTION "/proc/sys/vm/percpu_pagelist_high_fraction"
#define PFN_MASK ((1ULL << 55) - 1)

static char *memory;
/* A thread of its own touches the pages, so that its id picks out their rows. */
static pid_t toucher;

#define TOUCHED(s, kind, ...)                                        \
	PAGES(s, kind, .tid = IS(toucher), .migratetype = "movable", \
	      .alloc_node = IS(near_node), __VA_ARGS__)

static void touch(long count)
{
	touch_pages(memory, count);
}

static struct session *track_new_pages(size_t count)
{
	struct session *s;

	/* Under a policy, NUMA balancing leaves the pages alone. */
	set_policy(MPOL_PREFERRED, near_node);
	/* The next thread inherits this one's stack, and touches nothing else. */
	run_thread(touch, 0);
	memory = map_base_pages(count);
	s = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS, .pid = getpid());
	toucher = run_thread(touch, count);
	drain_lru_batches();
	return s;
}

static void expect_moved(struct __test_metadata *_metadata, struct session *s)
{
	int64_t moved = pages_on_node(memory, AMOUNT, far_node);

	ASSERT_GT(moved, 0);
	session_next(s);
	EXPECT_EQ(AMOUNT, TOUCHED(s, ALLOC, ANY));
	EXPECT_EQ(0, TOUCHED(s, FREE, ANY));
	EXPECT_EQ(moved, TOUCHED(s, MOVE, .home = IS(near_node),
				 .to_node = IS(far_node)));
	EXPECT_EQ(moved, TOUCHED(s, LIVE, .home = IS(far_node)));
	EXPECT_EQ(AMOUNT - moved, TOUCHED(s, LIVE, .home = IS(near_node)));
	/* The pages that they moved into are not the mover's. */
	EXPECT_LT(PAGES(s, LIVE, .tid = IS(getpid()), .migratetype = "movable"),
		  moved / 2);
	EXPECT_LT(PAGES(s, ALLOC, .tid = IS(getpid()),
			.migratetype = "movable"),
		  moved / 2);

	run_on_node(near_node);
	drain_lru_batches();
	MUST(munmap(memory, AMOUNT * page_bytes()));
	session_next(s);
	EXPECT_EQ(moved, TOUCHED(s, FREE, .home = IS(far_node),
				 .free_node = IS(near_node)));
	session_end(s);
}

TEST(move_pages_from_the_other_node)
{
	struct session *s;

	NEED_TWO_NODES();
	s = track_new_pages(AMOUNT);
	run_on_node(far_node);
	move_pages_to(memory, AMOUNT / 2, far_node);
	run_on_node(near_node);
	expect_moved(_metadata, s);
}

static void migrate_process(long pid)
{
	struct bitmask *from = numa_allocate_nodemask();
	struct bitmask *to = numa_allocate_nodemask();

	run_on_node(far_node);
	numa_bitmask_setbit(from, near_node);
	numa_bitmask_setbit(to, far_node);
	MUST(numa_migrate_pages(pid, from, to));
}

TEST(migrate_pages_by_another_process)
{
	struct session *s;
	pid_t mover;

	NEED_TWO_NODES();
	mover = spawn_stopped(migrate_process, getpid());
	s = track_new_pages(AMOUNT);
	resume(mover);
	join(mover);
	expect_moved(_metadata, s);
}

TEST(there_and_back)
{
	struct session *s;

	NEED_TWO_NODES();
	s = track_new_pages(AMOUNT);
	move_pages_to(memory, AMOUNT, far_node);
	move_pages_to(memory, AMOUNT / 4, near_node);
	session_next(s);
	EXPECT_EQ(AMOUNT, TOUCHED(s, MOVE, .to_node = IS(far_node)));
	EXPECT_EQ(AMOUNT / 4, TOUCHED(s, MOVE, .home = IS(far_node),
				      .to_node = IS(near_node)));
	EXPECT_EQ(AMOUNT / 4, TOUCHED(s, LIVE, .home = IS(near_node)));
	EXPECT_EQ(AMOUNT, TOUCHED(s, LIVE, ANY));
	session_end(s);
}

TEST(pages_older_than_the_hold)
{
	struct session *s;

	NEED_TWO_NODES();
	session_end(track_new_pages(AMOUNT));
	s = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS, .pid = getpid());
	move_pages_to(memory, AMOUNT, far_node);
	session_next(s);
	EXPECT_EQ(AMOUNT,
		  PAGES(s, MOVE, .alloc_node = IS(ABSENT),
			.home = IS(near_node), .to_node = IS(far_node)));
	EXPECT_EQ(0, PAGES(s, LIVE, .home = IS(far_node),
			   .migratetype = "movable"));
	session_end(s);
}

TEST(numa_balancing)
{
	uint64_t setting, end;
	struct session *s;

	NEED_TWO_NODES();
	NEED(!access(BALANCING, W_OK), "needs NUMA balancing");
	setting = read_number(BALANCING, "");
	s = track_new_pages(AMOUNT);
	set_policy(MPOL_DEFAULT, near_node);
	write_file(BALANCING, "1");
	run_on_node(far_node);
	end = deadline();
	while (pages_on_node(memory, AMOUNT, far_node) < AMOUNT &&
	       monotonic_ns() < end)
		touch(AMOUNT);
	/* A page that awaits a hinting fault has no node to report. */
	write_file(BALANCING, "0");
	touch(AMOUNT);
	expect_moved(_metadata, s);
	write_file(BALANCING, "%" PRIu64, setting);
}

static uint64_t *read_frames(size_t count)
{
	int pagemap = MUST(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
	uint64_t *frames = zalloc(count * sizeof(*frames));

	MUST(pread(pagemap, frames, count * sizeof(*frames),
		   (uintptr_t)memory / page_bytes() * sizeof(*frames)));
	close(pagemap);
	for (size_t i = 0; i < count; i++)
		frames[i] &= PFN_MASK;
	return frames;
}

/* Compacts from the other node, and returns how many of the pages moved. */
static int64_t compact(size_t count)
{
	uint64_t *before = read_frames(count), *after;
	int64_t moved = 0;

	run_on_node(far_node);
	write_file("/proc/sys/vm/compact_memory", "1");
	run_on_node(near_node);
	after = read_frames(count);
	for (size_t i = 0; i < count; i++)
		moved += before[i] != after[i];
	free(before);
	free(after);
	return moved;
}

/* Returns how many pages moved. */
static int64_t check_compaction(struct __test_metadata *_metadata, int count)
{
	struct session *s = track_new_pages(count);
	const int kept = count / 2;
	int64_t moved;

	for (int i = 0; i < count; i += 2)
		MUST(madvise(memory + i * page_bytes(), page_bytes(),
			     MADV_DONTNEED));
	session_next(s);
	EXPECT_EQ(kept, TOUCHED(s, LIVE, ANY));

	moved = compact(count);
	note("compaction moved %" PRId64 " of %d pages", moved, kept);
	session_next_all_live(s);
	EXPECT_EQ(0, TOUCHED(s, FREE, ANY));
	EXPECT_EQ(kept, TOUCHED(s, LIVE, .home = IS(near_node)));

	drain_lru_batches();
	MUST(munmap(memory, count * page_bytes()));
	session_next(s);
	EXPECT_EQ(kept, TOUCHED(s, FREE, .free_node = IS(near_node)));
	session_end(s);
	return moved;
}

/* Other pages may take all the holes, until there are enough of those. */
TEST(compaction)
{
	uint64_t fraction = read_number(CPU_LIST_FRACTION, "");
	int64_t moved = 0;

	/* A hole is of no use to compaction while it is on a CPU's own list. */
	write_file(CPU_LIST_FRACTION, "%d", INT_MAX);
	for (int count = 8 * AMOUNT; !moved && count <= 128 * AMOUNT;
	     count *= 2)
		moved = check_compaction(_metadata, count);
	write_file(CPU_LIST_FRACTION, "%" PRIu64, fraction);
	EXPECT_GT(moved, 0);
}

MAIN_WITH_MODULES("memnode")
