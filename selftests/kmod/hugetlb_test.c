// SPDX-License-Identifier: GPL-2.0
/* A hugetlb page belongs to whoever faults it. The size is the default one. */
#include <numa.h>
#include <sys/mman.h>

#include "lib/harness.h"
#include "lib/memory.h"

#define POOLED .origin_flags = MEMNODE_ORIGIN_F_POOL_REFILL

static uint64_t huge_bytes;
static int64_t pages; /* in one */

#define HUGE(s, kind, ...) \
	PAGES(s, kind, .order = IS(__builtin_ctzll(pages)), __VA_ARGS__)

static void set_pool(int node, uint64_t count)
{
	char path[128];

	snprintf(path, sizeof(path),
		 "/sys/devices/system/node/node%d/hugepages/hugepages-%" PRIu64
		 "kB/nr_hugepages",
		 node, huge_bytes / 1024);
	write_file(path, "%" PRIu64, count);
	if (read_number(path, "") != count)
		die("node %d has no room for a huge page", node);
}

static void grow_pool(long node)
{
	set_pool((int)node, 1);
}

static char *map_huge_page(void)
{
	char *memory = mmap(NULL, huge_bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);

	if (memory == MAP_FAILED)
		die("cannot map a huge page: %m");
	return memory;
}

FIXTURE(hugetlb)
{
	struct session *all, *own;
};

FIXTURE_SETUP(hugetlb)
{
	NEED(!access("/proc/sys/vm/nr_hugepages", W_OK), "needs hugetlb");
	huge_bytes = read_number("/proc/meminfo", "Hugepagesize:") * 1024;
	pages = (int64_t)(huge_bytes / page_bytes());
	self->all = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS);
	self->own = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS,
			    .pid = getpid(), .no_children = true);
}

FIXTURE_TEARDOWN(hugetlb)
{
	if (!self->all)
		return;
	session_end(self->all);
	session_end(self->own);
	set_pool(near_node, 0);
	set_pool(far_node, 0);
}

TEST_F(hugetlb, pool_grows_and_shrinks)
{
	set_pool(far_node, 1);
	session_next(self->own);
	EXPECT_EQ(pages, HUGE(self->own, LIVE, POOLED, .home = IS(far_node)));

	set_pool(far_node, 0);
	session_next(self->own);
	EXPECT_EQ(pages,
		  HUGE(self->own, FREE, .flags = MEMNODE_ROW_F_POOL_FLUSH));
}

TEST_F(hugetlb, page_is_the_faulters)
{
	const pid_t grower = spawn(grow_pool, far_node);

	join(grower);
	run_on_node(far_node);
	/* The second time, the pool has it from the first. */
	for (int round = 0; round < 2; round++) {
		char *memory = map_huge_page();

		touch_pages(memory, 1);
		session_next(self->own);
		session_next_all_live(self->all);
		EXPECT_EQ(pages, HUGE(self->own, ALLOC, .site = "hugetlb_*",
				      .pid = IS(getpid()), .home = IS(far_node),
				      .alloc_node = IS(far_node)));
		EXPECT_EQ(0, HUGE(self->own, FREE, ANY));
		EXPECT_EQ(pages, HUGE(self->all, LIVE, .pid = IS(getpid())));
		EXPECT_EQ(0, HUGE(self->all, LIVE, .pid = IS(grower)));
		EXPECT_EQ(round ? 0 : pages,
			  HUGE(self->all, FREE, .pid = IS(grower),
			       .flags = MEMNODE_ROW_F_POOL_FLUSH));

		MUST(munmap(memory, huge_bytes));
		session_next(self->own);
		EXPECT_EQ(pages, HUGE(self->own, FREE, .pid = IS(getpid()),
				      .flags = MEMNODE_ROW_F_TEARDOWN));
		EXPECT_EQ(0U, session_missed(self->own, MEMNODE_TRACKER_PAGES,
					     "overwritten"));
	}
}

/* An empty pool is not a full node, and a policy is a request. */
TEST_F(hugetlb, remote_page_has_a_true_reason)
{
	NEED_TWO_NODES();
	join(spawn(grow_pool, far_node));
	for (int bound = 0; bound < 2; bound++) {
		char *memory = map_huge_page();

		if (bound)
			numa_tonode_memory(memory, huge_bytes, far_node);
		touch_pages(memory, 1);
		session_next(self->own);
		EXPECT_EQ(pages,
			  HUGE(self->own, ALLOC,
			       .reason = IS(bound ? MEMNODE_REASON_REQUESTED :
						    MEMNODE_REASON_UNKNOWN)));
		MUST(munmap(memory, huge_bytes));
	}
}

TEST_F(hugetlb, page_keeps_its_owner_when_it_moves)
{
	char *memory;

	NEED_TWO_NODES();
	join(spawn(grow_pool, near_node));
	join(spawn(grow_pool, far_node));
	memory = map_huge_page();
	touch_pages(memory, 1);
	move_pages_to(memory, 1, far_node);
	session_next(self->own);
	session_next(self->all);
	EXPECT_EQ(pages, HUGE(self->own, MOVE, .pid = IS(getpid()),
			      .to_node = IS(far_node), MOVED_FOR(REQUEST)));
	EXPECT_EQ(pages, HUGE(self->own, LIVE, .home = IS(far_node)));
	EXPECT_EQ(0, HUGE(self->own, FREE, ANY));
	EXPECT_EQ(pages, HUGE(self->all, LIVE, ANY));
	MUST(munmap(memory, huge_bytes));
}

MAIN_WITHOUT_BALANCING("memnode")
