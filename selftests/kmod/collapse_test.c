// SPDX-License-Identifier: GPL-2.0
/* Small pages that become a transparent huge page keep their allocator. */
#include <linux/mman.h>
#include <numaif.h>
#include <signal.h>
#include <sys/mman.h>

#include "lib/harness.h"
#include "lib/memory.h"

#define THP "/sys/kernel/mm/transparent_hugepage/"
#define HUGE_PAGES 2
#define KEYS (ALL_KEYS | MEMNODE_KEY_MOVE_CAUSE)

static char *memory;
static int64_t pages; /* in all of it */
/* A thread of its own touches the pages, so that its id picks out their rows. */
static pid_t toucher;

#define TOUCHED(s, kind, ...)                                        \
	PAGES(s, kind, .tid = IS(toucher), .migratetype = "movable", \
	      __VA_ARGS__)
/* What the collapse itself has allocated, for whomever. */
#define HUGE(s, kind, ...)                                               \
	PAGES(s, kind, .order = IS(__builtin_ctzll(pages / HUGE_PAGES)), \
	      __VA_ARGS__)

static void touch(long stride)
{
	for (int64_t page = 0; stride && page < pages; page += stride)
		touch_pages(memory + page * page_bytes(), 1);
}

static void map(int flags)
{
	const size_t huge = read_number(THP "hpage_pmd_size", "");
	char *room;

	pages = (int64_t)(HUGE_PAGES * huge / page_bytes());
	room = map_base_pages(2 * pages);
	memory = mmap(room + huge - (uintptr_t)room % huge, HUGE_PAGES * huge,
		      PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_FIXED,
		      -1, 0);
	MUST(madvise(memory, HUGE_PAGES * huge, MADV_NOHUGEPAGE));
	set_policy(MPOL_PREFERRED, near_node);
	/* The next thread inherits this one's stack, and touches nothing else. */
	run_thread(touch, 0);
}

static void fill(long stride)
{
	toucher = run_thread(touch, stride);
	drain_lru_batches();
}

static void collapse_now(void)
{
	uint64_t end = deadline();

	MUST(madvise(memory, pages * page_bytes(), MADV_HUGEPAGE));
	while (madvise(memory, pages * page_bytes(), MADV_COLLAPSE))
		if (errno != EAGAIN || !nap_before(end))
			die("cannot collapse: %m");
}

static bool is_huge(void)
{
	return read_number("/proc/self/smaps_rollup", "AnonHugePages:") *
		       1024 >=
	       pages * page_bytes();
}

static void wait_for_khugepaged(void)
{
	const uint64_t pause =
		read_number(THP "khugepaged/scan_sleep_millisecs", "");

	if (!shell("taskset -pc %d $(pgrep -x khugepaged) >/dev/null",
		   node_next_cpu(far_node, -1)))
		die("cannot move khugepaged");
	MUST(madvise(memory, pages * page_bytes(), MADV_HUGEPAGE));
	write_file(THP "khugepaged/scan_sleep_millisecs", "10");
	for (uint64_t end = deadline(); !is_huge();)
		if (!nap_before(end))
			die("khugepaged has not come");
	write_file(THP "khugepaged/scan_sleep_millisecs", "%" PRIu64, pause);
}

FIXTURE(collapse){};

FIXTURE_VARIANT(collapse)
{
	void (*run)(void);
};

FIXTURE_VARIANT_ADD(collapse, by_khugepaged){ wait_for_khugepaged };
FIXTURE_VARIANT_ADD(collapse, by_madvise){ collapse_now };

FIXTURE_SETUP(collapse)
{
	NEED(!access(THP "hpage_pmd_size", R_OK),
	     "needs transparent huge pages");
	map(MAP_PRIVATE);
}

FIXTURE_TEARDOWN(collapse)
{
}

static struct session *own_session(void)
{
	return SESSION(.trackers = TRACK_PAGES, .keys = KEYS, .pid = getpid());
}

static void expect_kept(struct __test_metadata *_metadata, struct session *s,
			int64_t count)
{
	session_next(s);
	EXPECT_EQ(count, TOUCHED(s, ALLOC, ANY));
	EXPECT_EQ(count, TOUCHED(s, MOVE, MOVED_FOR(COLLAPSE)));
	EXPECT_EQ(count, TOUCHED(s, LIVE, .home = IS(near_node)));
	EXPECT_EQ(0, TOUCHED(s, FREE, ANY));
}

TEST_F(collapse, is_a_move)
{
	struct session *all = SESSION(.trackers = TRACK_PAGES, .keys = KEYS);
	struct session *s = own_session();

	fill(1);
	variant->run();
	expect_kept(_metadata, s, pages);
	expect_kept(_metadata, all, pages);
	EXPECT_EQ(0, HUGE(s, LIVE, ANY));
	EXPECT_EQ(0, HUGE(all, LIVE, .comm = "khugepaged"));

	MUST(munmap(memory, pages * page_bytes()));
	drain_lru_batches();
	session_next(s);
	EXPECT_EQ(pages, TOUCHED(s, FREE, ANY));
	session_end(s);
	session_end(all);
}

TEST_F(collapse, gives_the_untouched_rest_to_the_process)
{
	const struct filter touched = { .migratetype = "movable",
					.order = IS(0) };
	const struct user_site *site = NULL;
	struct session *s = own_session();
	int64_t at_the_site = 0;

	fill(4);
	variant->run();
	expect_kept(_metadata, s, pages / 4);
	EXPECT_EQ(pages / 4 * 3, HUGE(s, ALLOC, .pid = IS(getpid())));
	EXPECT_EQ(pages / 4 * 3, HUGE(s, LIVE, .pid = IS(getpid())));

	for_each_row(row, s) {
		if (row_matches(row, &touched) &&
		    row->origin->owner->tid == toucher)
			site = row->origin->user_site;
	}
	for_each_row(row, s) {
		if (row->kind == MEMNODE_ROW_LIVE && row->origin->order &&
		    row->origin->user_site == site)
			at_the_site += (int64_t)row->counters.count;
	}
	ASSERT_NE(NULL, site);
	EXPECT_EQ(pages / 4 * 3, at_the_site);
	session_end(s);
}

TEST_F(collapse, of_older_pages_is_in_their_scope)
{
	struct session *s;

	fill(1);
	s = own_session();
	variant->run();
	session_next(s);
	EXPECT_EQ(pages,
		  PAGES(s, MOVE, MOVED_FOR(COLLAPSE), .mapper = IS(getpid())));
	EXPECT_EQ(0, HUGE(s, ALLOC, ANY));
	session_end(s);
}

TEST_F(collapse, brings_pages_from_another_node)
{
	struct session *s;

	NEED_TWO_NODES();
	s = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS, .pid = getpid());
	fill(1);
	move_pages_to(memory, 100, far_node);
	variant->run();
	session_next(s);
	ASSERT_EQ(pages, pages_on_node(memory, pages, near_node));
	EXPECT_EQ(100, TOUCHED(s, MOVE, MOVED_FOR(COLLAPSE),
			       .home = IS(far_node), .to_node = IS(near_node)));
	EXPECT_EQ(100, TOUCHED(s, MOVE, MOVED_FOR(COLLAPSE)));
	EXPECT_EQ(pages, TOUCHED(s, LIVE, .home = IS(near_node)));
	session_end(s);
}

/* The source is a huge page itself, which is mapped page by page. */
TEST_F(collapse, of_a_split_mapping)
{
	struct session *s = own_session();

	MUST(madvise(memory, pages * page_bytes(), MADV_HUGEPAGE));
	fill(pages / HUGE_PAGES);
	ASSERT_TRUE(is_huge());
	MUST(madvise(memory, pages * page_bytes(), MADV_NOHUGEPAGE));
	MUST(mprotect(memory, page_bytes(), PROT_READ));
	MUST(mprotect(memory, page_bytes(), PROT_READ | PROT_WRITE));
	ASSERT_FALSE(is_huge());
	variant->run();
	drain_lru_batches();
	session_next(s);
	EXPECT_EQ(pages / HUGE_PAGES, TOUCHED(s, MOVE, MOVED_FOR(COLLAPSE)));
	EXPECT_EQ(pages, TOUCHED(s, LIVE, ANY));
	EXPECT_EQ(0, TOUCHED(s, FREE, ANY));
	session_end(s);
}

static void idle(long unused __attribute__((unused)))
{
}

TEST(pages_that_a_child_keeps_are_copied)
{
	struct session *s;
	pid_t child;

	NEED(!access(THP "hpage_pmd_size", R_OK),
	     "needs transparent huge pages");
	map(MAP_PRIVATE);
	s = own_session();
	fill(1);
	child = spawn_stopped(idle, 0);
	/* Older kernels want a page of each that is writable. */
	touch(pages / HUGE_PAGES);
	drain_lru_batches();
	collapse_now();
	session_next(s);
	EXPECT_EQ(pages, TOUCHED(s, LIVE, ANY));
	EXPECT_EQ(pages - HUGE_PAGES, HUGE(s, LIVE, .pid = IS(getpid())));
	EXPECT_EQ(HUGE_PAGES, PAGES(s, MOVE, MOVED_FOR(COLLAPSE)));
	kill_and_reap(child);
	session_end(s);
}

TEST(shared_memory)
{
	struct session *s;

	NEED(!access(THP "hpage_pmd_size", R_OK),
	     "needs transparent huge pages");
	map(MAP_SHARED);
	s = own_session();
	fill(1);
	collapse_now();
	expect_kept(_metadata, s, pages);
	EXPECT_EQ(0, HUGE(s, LIVE, ANY));
	session_end(s);
}

MAIN_WITHOUT_BALANCING("memnode")
