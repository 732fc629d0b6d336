// SPDX-License-Identifier: GPL-2.0
/* Pages that the kernel moves keep their allocator and take a new home. */
#include <fcntl.h>
#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <signal.h>

#include "lib/cgroup.h"
#include "lib/harness.h"
#include "lib/memory.h"
#include "lib/task.h"

#define AMOUNT 1000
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
	s = SESSION(.trackers = TRACK_PAGES,
		    .keys = ALL_KEYS | MEMNODE_KEY_MOVE_CAUSE, .pid = getpid());
	toucher = run_thread(touch, count);
	drain_lru_batches();
	return s;
}

static void expect_moved(struct __test_metadata *_metadata, struct session *s,
			 enum memnode_move_cause cause)
{
	int64_t moved = pages_on_node(memory, AMOUNT, far_node);

	ASSERT_GT(moved, 0);
	session_next(s);
	EXPECT_EQ(AMOUNT, TOUCHED(s, ALLOC, ANY));
	EXPECT_EQ(0, TOUCHED(s, FREE, ANY));
	EXPECT_EQ(moved,
		  TOUCHED(s, MOVE, .home = IS(near_node),
			  .to_node = IS(far_node), .move_cause = IS(cause)));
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
	expect_moved(_metadata, s, MEMNODE_MOVE_REQUEST);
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
	expect_moved(_metadata, s, MEMNODE_MOVE_REQUEST);
}

TEST(mbind_and_a_cpuset_are_requests)
{
	struct bitmask *far = numa_allocate_nodemask();
	struct session *s;

	NEED_TWO_NODES();
	NEED(cgroup2_mounted(), "needs cgroup2");
	s = track_new_pages(AMOUNT);
	numa_bitmask_setbit(far, far_node);
	MUST(mbind(memory, AMOUNT * page_bytes(), MPOL_BIND, far->maskp,
		   far->size + 1, MPOL_MF_MOVE));
	session_next(s);
	EXPECT_EQ(AMOUNT, TOUCHED(s, MOVE, MOVED_FOR(REQUEST)));

	cpuset_enter(near_node);
	for (uint64_t end = deadline();
	     pages_on_node(memory, AMOUNT, near_node) < AMOUNT &&
	     nap_before(end);)
		;
	session_next(s);
	EXPECT_EQ(AMOUNT, TOUCHED(s, MOVE, MOVED_FOR(REQUEST),
				  .to_node = IS(near_node)));
	cpuset_leave();
	session_end(s);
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

static void idle(long unused __attribute__((unused)))
{
}

/* Neither the mover nor a hold's start has to do with whose the pages are. */
TEST(older_pages_are_their_mappers)
{
	struct session *own, *others, *all, *earlier;
	pid_t mover, other;

	NEED_TWO_NODES();
	mover = spawn_stopped(migrate_process, getpid());
	other = spawn_stopped(idle, 0);
	set_policy(MPOL_PREFERRED, near_node);
	touch_pages(map_base_pages(2 * AMOUNT), 2 * AMOUNT);
	earlier = track_new_pages(AMOUNT);
	own = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS,
		      .tid = getpid());
	all = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS);
	others = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS,
			 .pid = other);
	resume(mover);
	join(mover);

	for (struct session *s = own; s; s = s == own ? all : NULL) {
		session_next(s);
		EXPECT_GE(PAGES(s, MOVE, .alloc_node = IS(ABSENT),
				.mapper = IS(getpid()), MOVED_FOR(REQUEST)),
			  2 * AMOUNT);
		/* These are known from the earlier hold, and counted only there. */
		EXPECT_EQ(AMOUNT, TOUCHED(s, MOVE, .mapper = IS(getpid())));
		EXPECT_EQ(0, TOUCHED(s, ALLOC, ANY) + TOUCHED(s, LIVE, ANY));
		EXPECT_EQ(0U, session_missed(s, MEMNODE_TRACKER_PAGES,
					     "hook_missed"));
		session_end(s);
	}
	/* It shares only what it had when it was forked. */
	session_next(others);
	EXPECT_EQ(0, TOUCHED(others, MOVE, ANY));
	EXPECT_LT(PAGES(others, MOVE, ANY), 2 * AMOUNT);
	session_end(others);
	session_end(earlier);
	kill_and_reap(other);
}

static void touch_and_stop(long count)
{
	touch(count);
	raise(SIGSTOP);
}

TEST(shared_pages_are_in_each_mappers_scope)
{
	struct session *sessions[2];
	pid_t children[2];

	NEED_TWO_NODES();
	set_policy(MPOL_PREFERRED, near_node);
	memory = mmap(NULL, AMOUNT * page_bytes(), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < 2; i++) {
		children[i] = spawn(touch_and_stop, AMOUNT);
		MUST(waitpid(children[i], NULL, WUNTRACED));
	}
	for (int i = 0; i < 2; i++)
		sessions[i] = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS,
				      .pid = children[i]);
	migrate_process(children[0]);
	for (int i = 0; i < 2; i++) {
		session_next(sessions[i]);
		EXPECT_GE(PAGES(sessions[i], MOVE, .to_node = IS(far_node)),
			  AMOUNT);
		EXPECT_EQ(0, PAGES(sessions[i], MOVE, .mapper = IS(getpid())));
		session_end(sessions[i]);
		kill_and_reap(children[i]);
	}
}

TEST(numa_balancing)
{
	uint64_t end;
	struct session *s;

	NEED_TWO_NODES();
	NEED(!access(BALANCING, W_OK), "needs NUMA balancing");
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
	expect_moved(_metadata, s, MEMNODE_MOVE_BALANCING);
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
	struct session *plain = SESSION(.trackers = TRACK_PAGES);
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
	/* A page may move twice. Only a hold that asks sees moves within a node. */
	EXPECT_GE(TOUCHED(s, MOVE, MOVED_FOR(COMPACTION),
			  .to_node = IS(near_node)),
		  moved);
	EXPECT_EQ(TOUCHED(s, MOVE, ANY),
		  TOUCHED(s, MOVE, MOVED_FOR(COMPACTION)));
	session_next(plain);
	EXPECT_EQ(0, PAGES(plain, MOVE, ANY));
	session_end(plain);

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

MAIN_WITHOUT_BALANCING("memnode")
