// SPDX-License-Identifier: GPL-2.0
/* The ceiling on cost: everything below it, and unbiased estimates above. */
#include "lib/batch.h"
#include "lib/harness.h"

#define ROW 100000
#define LOWEST 1
#define SAMPLED .flags = (MEMNODE_ROW_F_ESTIMATED | MEMNODE_ROW_F_SAMPLED)

#define EXPECT_NEAR_ROW(estimate)                                \
	do {                                                     \
		int64_t seen = (estimate);                       \
                                                                 \
		note("estimated %" PRId64 " for %d", seen, ROW); \
		EXPECT_LE(llabs(seen - ROW), ROW / 20);          \
	} while (0)

static struct session *watch_slab(uint32_t overhead)
{
	return SESSION(.trackers = TRACK_SLAB, .overhead = overhead,
		       .keys = MEMNODE_KEY_SITE | MEMNODE_KEY_PROCESS);
}

static int cache_batch(int capacity)
{
	return BATCH(.source = FROM_CACHE, .size = 64, .capacity = capacity);
}

TEST(below_it_every_object_is_recorded)
{
	const int count = 100, batch = cache_batch(count);
	struct session *s = watch_slab(MEMNODE_MAX_OVERHEAD);

	BATCH_ALLOC(batch, count);
	BATCH_FREE(batch, count / 4);
	session_next(s);
	EXPECT_EQ(count, OBJECTS(s, ALLOC, CACHED));
	EXPECT_EQ(count / 4, OBJECTS(s, FREE, CACHED));
	EXPECT_EQ(0, OBJECTS(s, ALLOC, SAMPLED));
	EXPECT_EQ(0U, session_missed(s, MEMNODE_TRACKER_SLAB, "passed_over"));
	session_end(s);
}

/* The period is that of the largest block, so every 24th object is from one site. */
TEST(above_it_a_periodic_load_is_estimated)
{
	const int turn = 12, kept = cache_batch(ROW);
	const int passing = BATCH(.source = FROM_KSTRDUP, .size = 32,
				  .capacity = ROW);
	struct session *s = watch_slab(LOWEST);

	for (int left = ROW; left > 0; left -= turn) {
		BATCH_ALLOC(kept, left < turn ? left : turn);
		BATCH_ALLOC(passing, left < turn ? left : turn);
		BATCH_FREE(passing, left < turn ? left : turn);
	}
	session_next(s);
	EXPECT_GT(session_missed(s, MEMNODE_TRACKER_SLAB, "passed_over"),
		  2U * ROW * 9 / 10);
	EXPECT_EQ(0U, session_missed(s, MEMNODE_TRACKER_SLAB, "unseen_alloc"));
	EXPECT_NEAR_ROW(OBJECTS(s, ALLOC, CACHED, SAMPLED));
	EXPECT_NEAR_ROW(OBJECTS(s, LIVE, CACHED, SAMPLED));
	EXPECT_NEAR_ROW(OBJECTS(s, FREE, .site = "exerciser_kstrdup", SAMPLED));
	EXPECT_EQ(0, OBJECTS(s, LIVE, .site = "exerciser_kstrdup"));

	free_on(far_node, kept, ROW);
	session_next_all_live(s);
	EXPECT_NEAR_ROW(OBJECTS(s, FREE, CACHED, SAMPLED, .pid = IS(getpid()),
				.free_node = IS(far_node)));
	EXPECT_EQ(0, OBJECTS(s, LIVE, CACHED));
	session_end(s);
}

TEST(a_hold_without_one_is_exact_beside_it)
{
	const int count = 5000, batch = cache_batch(3 * count);
	struct session *cheap = watch_slab(LOWEST), *exact;

	BATCH_ALLOC(batch, count);
	exact = watch_slab(0);
	BATCH_ALLOC(batch, count);
	session_next(exact);
	EXPECT_EQ(count, OBJECTS(exact, ALLOC, CACHED));
	EXPECT_EQ(count, OBJECTS(exact, LIVE, CACHED));
	EXPECT_EQ(0, OBJECTS(exact, LIVE, .flags = MEMNODE_ROW_F_ESTIMATED));
	session_end(exact);

	session_next(cheap);
	BATCH_ALLOC(batch, count);
	session_next(cheap);
	EXPECT_GT(session_missed(cheap, MEMNODE_TRACKER_SLAB, "passed_over"),
		  count / 2U);
	session_end(cheap);
}

static int64_t pages_by_weight(const struct session *s,
			       enum memnode_row_kind kind)
{
	const struct filter filter = { .site = PAGE_SITE };
	int64_t sum = 0;

	for_each_row(row, s) {
		int64_t weight;

		if (row->kind != kind || !row_matches(row, &filter))
			continue;
		weight = row->origin->weight == ABSENT ? 1 :
							 row->origin->weight;
		if (!weight != !row->origin->stack->parent ||
		    !weight != !row->origin->user_site)
			die("a page of weight %" PRId64 " has the wrong keys",
			    weight);
		sum += weight * (int64_t)row->counters.count;
	}
	return sum;
}

TEST(pages_stay_exact_and_their_stacks_are_estimated)
{
	struct session *s = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS,
				    .overhead = LOWEST);

	for (int i = 0; i < 100; i++)
		churn_pages(ROW / 100);
	session_next(s);
	EXPECT_EQ(ROW, PAGES(s, FREE, .site = PAGE_SITE, .pid = IS(getpid())));
	EXPECT_EQ(0, PAGES(s, FREE, .flags = MEMNODE_ROW_F_ESTIMATED));
	EXPECT_GT(session_missed(s, MEMNODE_TRACKER_PAGES, "passed_over"),
		  ROW * 9U / 10);
	EXPECT_NEAR_ROW(pages_by_weight(s, MEMNODE_ROW_ALLOC));
	EXPECT_NEAR_ROW(pages_by_weight(s, MEMNODE_ROW_FREE));
	session_end(s);
}

TEST(one_beyond_all_of_a_cpu_is_refused)
{
	const struct hold hold = { .trackers = TRACK_SLAB,
				   .overhead = MEMNODE_MAX_OVERHEAD + 1 };
	struct client client;

	client_open(&client);
	EXPECT_EQ(-ERANGE, client_hold(&client, &hold));
	client_close(&client);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
