// SPDX-License-Identifier: GPL-2.0
/* What a window covers, whatever other clients do. */
#include "lib/subject.h"
#include "lib/task.h"

#define SMALL_TABLE 512

TEST_F(tracked, live_rows_cover_their_own_window)
{
	int batch = SUBJECT_BATCH(.capacity = 130);
	struct session *s = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE);

	BATCH_ALLOC(batch, 100);
	session_next(s);
	EXPECT_EQ(100, ITEMS(s, LIVE, ANY));

	BATCH_ALLOC(batch, 30);
	BATCH_FREE(batch, 7);
	session_next(s);
	EXPECT_EQ(30, ITEMS(s, ALLOC, ANY));
	EXPECT_EQ(7, ITEMS(s, FREE, ANY));
	EXPECT_EQ(30, ITEMS(s, LIVE, ANY));

	session_next(s);
	EXPECT_EQ(0, ITEMS(s, LIVE, ANY));
	session_next_all_live(s);
	EXPECT_EQ(123, ITEMS(s, LIVE, ANY));
	session_end(s);
}

TEST_F(tracked, clients_keep_their_own_windows)
{
	int batch = SUBJECT_BATCH(.capacity = 7);
	struct session *a = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE);
	struct session *b = SUBJECT_SESSION(.keys = ALL_KEYS);

	BATCH_ALLOC(batch, 1);
	session_next(a);
	BATCH_ALLOC(batch, 2);
	session_next(b);
	EXPECT_EQ(1 + 2, ITEMS(b, LIVE, .pid = IS(getpid())));
	session_end(b);
	BATCH_ALLOC(batch, 4);
	session_next(a);
	EXPECT_EQ(2 + 4, ITEMS(a, ALLOC, ANY));
	EXPECT_EQ(2 + 4, ITEMS(a, LIVE, ANY));
	session_end(a);
}

/* Leaves items live, and frees @older's, which a later hold must not see. */
static void check_workload(struct __test_metadata *_metadata, int older)
{
	int batch = SUBJECT_BATCH(AT_HOME(far_node), .capacity = 100);
	struct session *s = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE |
						    MEMNODE_KEY_PROCESS);
	int64_t older_items = batch_live(older);

	close(older);
	alloc_on(near_node, batch, 100);
	free_on(far_node, batch, 30);
	free_on(near_node, batch, 10);
	session_next(s);
	EXPECT_EQ(100,
		  ITEMS(s, ALLOC, .pid = IS(getpid()), .home = IS(far_node),
			.alloc_node = IS(near_node)));
	EXPECT_EQ(40, ITEMS(s, FREE, ANY));
	EXPECT_EQ(near_node == far_node ? 40 : 30,
		  ITEMS(s, FREE, .pid = IS(getpid()),
			.free_node = IS(far_node)));
	EXPECT_EQ(60, ITEMS(s, LIVE, ANY));
	EXPECT_GE(SUBJECT_MISSED(s, "unknown_free"), older_items);
	session_end(s);
	close(batch);
}

TEST_F(tracked, rows_are_the_same_after_another_client)
{
	const uint32_t trackers = 1U << subject.tracker;
	const struct hold earlier[] = {
		{ 0 },
		{ .trackers = trackers },
		{ .trackers = trackers,
		  .keys = MEMNODE_KEY_SITE | MEMNODE_KEY_PROCESS },
		{ .trackers = trackers, .keys = ALL_KEYS },
		{ .trackers = trackers,
		  .keys = MEMNODE_KEY_STACK,
		  .pid = getppid(),
		  .no_children = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(earlier); i++) {
		struct session *first = i ? session_start(&earlier[i]) : NULL;
		int older = SUBJECT_BATCH(AT_HOME(far_node), .capacity = 3000);

		BATCH_ALLOC(older, 3000);
		BATCH_FREE(older, 500);
		check_workload(_metadata, older);
		if (first)
			session_end(first);
	}
}

/* Each window leaves one item behind. */
static void run_windows(struct __test_metadata *_metadata, struct session *s,
			int batch, int windows)
{
	while (windows--) {
		BATCH_ALLOC(batch, 1);
		session_next(s);
		ASSERT_EQ(0, SUBJECT_MISSED(s, "table_full"));
		ASSERT_EQ(1, ITEMS(s, ALLOC, ANY));
		ASSERT_EQ(1, ITEMS(s, LIVE, ANY));
	}
}

TEST_F(tracked, many_windows_fit_a_small_table)
{
	const int half = scaled(SMALL_TABLE, 2500);
	int batch = SUBJECT_BATCH(.capacity = 2 * half);
	struct session *s, *long_hold;

	memnode_set("rows", SMALL_TABLE);
	s = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE);
	run_windows(_metadata, s, batch, half);
	long_hold = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE);
	run_windows(_metadata, s, batch, half);

	session_next(long_hold);
	EXPECT_EQ(half, ITEMS(long_hold, ALLOC, ANY));
	EXPECT_EQ(half, ITEMS(long_hold, LIVE, ANY));
	session_next_all_live(s);
	EXPECT_EQ(2 * half, ITEMS(s, LIVE, ANY));

	free_on(far_node, batch, 2 * half);
	session_next(s);
	session_next(long_hold);
	EXPECT_EQ(2 * half, ITEMS(s, FREE, .free_node = IS(far_node)));
	EXPECT_EQ(half, ITEMS(long_hold, FREE, .free_node = IS(far_node)));
	session_end(long_hold);
	session_end(s);
}

static void churn_on_cpu(long cpu)
{
	run_on_cpu(cpu);
	for (unsigned int i = scaled(100, 2000); i--;)
		churn(100);
}

TEST_F(tracked, windows_under_load_lose_nothing)
{
	struct session *s = SUBJECT_SESSION(.keys = ALL_KEYS);
	int64_t allocated = 0, freed = 0, expected = 0;
	bool running;

	for_each_node(node) {
		if (!node_has_cpus(node))
			continue;
		spawn(churn_on_cpu, node_next_cpu(node, -1));
		expected += 100 * scaled(100, 2000);
	}
	do {
		running = waitpid(-1, NULL, WNOHANG) >= 0;
		session_next(s);
		allocated += ITEMS(s, ALLOC, ANY);
		freed += ITEMS(s, FREE, ANY);
	} while (running);
	EXPECT_EQ(expected, allocated);
	EXPECT_EQ(expected, freed);
	session_end(s);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
