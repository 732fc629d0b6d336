// SPDX-License-Identifier: GPL-2.0
/* Counts of pages, against the exerciser's known allocations. */
#include <numaif.h>

#include "lib/batch.h"
#include "lib/combination.h"
#include "lib/memory.h"

#define PAGE_SESSION() SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS)

TEST_F(nodes, exact_at_each_order)
{
	static const struct shape {
		uint32_t order, flags, count;
	} shapes[] = {
		{ 0, 0, 1000 },
		{ 1, 0, 100 },
		{ 3, COMPOUND, 40 },
		{ 9, COMPOUND, 4 },
	};
	struct session *s;

	NEED_COMBINATION();
	s = PAGE_SESSION();
	for (const struct shape *shape = shapes;
	     shape < shapes + ARRAY_SIZE(shapes); shape++) {
		int batch = BATCH(.source = FROM_PAGES, .order = shape->order,
				  .flags = ON_NODE | THISNODE | shape->flags,
				  .node = self->home, .capacity = shape->count);
		int64_t pages = shape->count << shape->order;

		alloc_on(self->alloc, batch, shape->count);
		ASSERT_EQ(shape->count, batch_live_on(batch, self->home));
		free_on(self->free, batch, shape->count / 4);
		session_next(s);
		EXPECT_EQ(pages, PAGES(s, ALLOC, .site = PAGE_SITE));
		EXPECT_EQ(pages,
			  PAGES(s, ALLOC, .site = PAGE_SITE, ALLOCATED_AS(self),
				.order = IS(shape->order)));
		EXPECT_EQ(pages / 4, PAGES(s, FREE, .site = PAGE_SITE));
		EXPECT_EQ(pages / 4,
			  PAGES(s, FREE, .site = PAGE_SITE, FREED_AS(self)));
		EXPECT_EQ(pages - pages / 4, PAGES(s, LIVE, .site = PAGE_SITE,
						   ALLOCATED_AS(self)));

		close(batch);
		session_next_all_live(s);
		EXPECT_EQ(pages - pages / 4,
			  PAGES(s, FREE, .site = PAGE_SITE, FREED_AS(self)));
		EXPECT_EQ(0, PAGES(s, LIVE, .site = PAGE_SITE));
	}
	session_end(s);
}

TEST(bound_remote)
{
	const int count = 500;
	struct session *s;

	NEED_TWO_NODES();
	s = PAGE_SESSION();
	set_policy(MPOL_BIND, far_node);
	churn_pages(count);
	session_next(s);
	EXPECT_EQ(count, PAGES(s, FREE, .site = PAGE_SITE, .home = IS(far_node),
			       .alloc_node = IS(near_node),
			       .free_node = IS(near_node)));
	EXPECT_EQ(0, PAGES(s, FREE, .pid = IS(getpid()), .site = PAGE_SITE,
			   .free_node = IS(far_node)));
	session_end(s);
}

TEST(older_pages_are_unknown_frees)
{
	const int count = 5000, order = 2;
	int batch = BATCH(.source = FROM_PAGES, .order = order,
			  .capacity = count);
	struct session *s;
	int64_t unknown;

	BATCH_ALLOC(batch, count);
	s = PAGE_SESSION();
	free_on(far_node, batch, count);
	session_next(s);
	unknown = session_missed(s, MEMNODE_TRACKER_PAGES, "unknown_free");
	/* The rest of the machine frees a few older pages too. */
	EXPECT_GE(unknown, count << order);
	EXPECT_LE(unknown, (count << order) + count);
	EXPECT_EQ(0, PAGES(s, FREE, .site = PAGE_SITE));
	session_end(s);
}

TEST(split_block_is_freed_in_parts)
{
	const int order = 9, pages = 1 << order, first = 100;
	int batch = BATCH(.source = FROM_SPLIT_PAGES, .order = order,
			  .capacity = pages);
	struct session *s = PAGE_SESSION();

	BATCH_ALLOC(batch, pages);
	BATCH_FREE(batch, first);
	session_next(s);
	EXPECT_EQ(pages, PAGES(s, ALLOC, .site = PAGE_SITE));
	EXPECT_EQ(first, PAGES(s, FREE, .site = PAGE_SITE));
	EXPECT_EQ(pages - first, PAGES(s, LIVE, .site = PAGE_SITE));

	free_on(far_node, batch, pages - first);
	session_next(s);
	EXPECT_EQ(pages - first,
		  PAGES(s, FREE, .site = PAGE_SITE, .free_node = IS(far_node)));
	session_end(s);
}

TEST(exact_size_returns_its_surplus)
{
	const char *site = "exerciser_alloc_exact";
	const int count = 50, kept = 5, block = 8;
	int batch = BATCH(.source = FROM_EXACT_PAGES, .capacity = count,
			  .size = kept * page_bytes());
	struct session *s = PAGE_SESSION();

	BATCH_ALLOC(batch, count);
	session_next(s);
	EXPECT_EQ(count * block, PAGES(s, ALLOC, .site = site));
	EXPECT_EQ(count * (block - kept), PAGES(s, FREE, .site = site));
	EXPECT_EQ(count * kept, PAGES(s, LIVE, .site = site));

	close(batch);
	session_next(s);
	EXPECT_EQ(count * kept, PAGES(s, FREE, .site = site));
	session_end(s);
}

#define THP_SIZE "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"

TEST(huge_page_is_split_and_freed_in_parts)
{
	struct filter huge = { .pid = IS(getpid()) };
	size_t size, part;
	struct session *s;
	int64_t pages;
	char *memory;

	NEED(!access(THP_SIZE, R_OK), "needs transparent huge pages");
	size = read_number(THP_SIZE, "");
	pages = size / page_bytes();
	part = size / 4;
	huge.order = (struct match)IS(__builtin_ctzll(pages));
	memory = map_base_pages(2 * pages);
	memory += -(uintptr_t)memory % size;
	MUST(madvise(memory, size, MADV_HUGEPAGE));

	s = PAGE_SESSION();
	touch_pages(memory, pages);
	ASSERT_EQ(size,
		  read_number("/proc/self/smaps_rollup", "AnonHugePages:") *
			  1024);
	/* Advice about a part splits it at once. khugepaged must not undo that. */
	MUST(madvise(memory, size, MADV_NOHUGEPAGE));
	MUST(madvise(memory, part, MADV_COLD));
	MUST(munmap(memory, part));
	drain_lru_batches();
	session_next(s);
	EXPECT_EQ(size,
		  query(s, MEMNODE_TRACKER_PAGES, MEMNODE_ROW_ALLOC, &huge)
			  .bytes);
	EXPECT_EQ(
		part,
		query(s, MEMNODE_TRACKER_PAGES, MEMNODE_ROW_FREE, &huge).bytes);
	EXPECT_EQ(
		size - part,
		query(s, MEMNODE_TRACKER_PAGES, MEMNODE_ROW_LIVE, &huge).bytes);

	MUST(munmap(memory + part, size - part));
	drain_lru_batches();
	session_next(s);
	EXPECT_EQ(
		size - part,
		query(s, MEMNODE_TRACKER_PAGES, MEMNODE_ROW_FREE, &huge).bytes);
	session_end(s);
}

TEST(contiguous_range)
{
	int batch = BATCH(.source = FROM_CONTIGUOUS, .order = 9, .capacity = 2);
	struct session *s = PAGE_SESSION();

	BATCH_ALLOC(batch, 2);
	session_next(s);
	EXPECT_EQ(2 << 9, PAGES(s, LIVE, .site = "exerciser_alloc_range",
				.pid = IS(getpid()), .order = IS(9)));
	BATCH_FREE(batch, 1);
	session_next(s);
	EXPECT_EQ(1 << 9, PAGES(s, FREE, .site = "exerciser_alloc_range"));
	session_end(s);
}

MAIN_WITHOUT_BALANCING("memnode", EXERCISER_NAME)
