// SPDX-License-Identifier: GPL-2.0
/* More sites and owners than the tables have room for. */
#include "lib/subject.h"
#include "lib/task.h"

#define LEAST_ROWS 64
#define OVERFLOWED .flags = MEMNODE_ROW_F_OVERFLOW

TEST_F(tracked, default_table_keeps_every_site_apart)
{
	const int each = 3, count = each * EXERCISER_NUMBERED_SITES;
	struct session *s = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE);
	int batch = NUMBERED_BATCH(count);
	char site[32];

	BATCH_ALLOC(batch, count);
	session_next(s);
	EXPECT_EQ(0, SUBJECT_MISSED(s, "table_full"));
	EXPECT_EQ(count, ALL_ITEMS(s, ALLOC, .site = NUMBERED_SITES));
	for (int i = 0; i < EXERCISER_NUMBERED_SITES; i += scaled(37, 1)) {
		snprintf(site, sizeof(site), "exerciser_site_%03d", i);
		ASSERT_EQ(each, ALL_ITEMS(s, LIVE, .site = site));
	}
	session_end(s);
}

/* kmemleak describes each slab object in another. */
static int64_t with_descriptions(int64_t count)
{
	const bool is_described =
		subject.tracker == MEMNODE_TRACKER_SLAB &&
		shell("grep -qw kmemleak_alloc /proc/kallsyms");

	return is_described ? 2 * count : count;
}

/* Overflow rows also take what the rest of the machine does meanwhile. */
#define EXPECT_TOTAL(expected, s, kind, ...)                                  \
	do {                                                                  \
		int64_t total = ALL_ITEMS(s, kind, OVERFLOWED, __VA_ARGS__) + \
				ALL_ITEMS(s, kind, .site = NUMBERED_SITES,    \
					  __VA_ARGS__);                       \
                                                                              \
		EXPECT_GE(total, expected);                                   \
		EXPECT_LE(total,                                              \
			  with_descriptions(expected) + (expected) / 20);     \
	} while (0)

TEST_F(tracked, full_table_keeps_the_totals)
{
	const int count = 20 * EXERCISER_NUMBERED_SITES, freed = count / 2;
	int batch = NUMBERED_BATCH(count);
	struct session *s;

	memnode_set("rows", LEAST_ROWS);
	s = SUBJECT_SESSION(.keys = ALL_KEYS);
	alloc_on(near_node, batch, count);
	free_on(far_node, batch, freed);
	session_next(s);

	EXPECT_GT(ALL_ITEMS(s, ALLOC, OVERFLOWED), count / 2);
	EXPECT_GE(SUBJECT_MISSED(s, "table_full"), count / 2);
	EXPECT_EQ(0, SUBJECT_MISSED(s, "no_row"));
	EXPECT_TOTAL(count, s, ALLOC, .alloc_node = IS(near_node));
	EXPECT_TOTAL(freed, s, FREE, .alloc_node = IS(near_node),
		     .free_node = IS(far_node));
	EXPECT_TOTAL(count - freed, s, LIVE, .alloc_node = IS(near_node));
	session_end(s);
}

static void fill_tables(long unused __attribute__((unused)))
{
	for_each_node(node) {
		int batch = NUMBERED_BATCH(EXERCISER_NUMBERED_SITES);

		if (node_has_cpus(node))
			alloc_on(node, batch, EXERCISER_NUMBERED_SITES);
	}
}

static void cross_from_every_site(long count)
{
	int batch = NUMBERED_BATCH(count);

	alloc_on(near_node, batch, count);
	free_on(far_node, batch, count);
}

TEST_F(tracked, noisy_neighbour_cannot_crowd_out_a_scope)
{
	const int sites = 100;
	pid_t quiet = spawn_stopped(cross_from_every_site, sites);
	struct session *s;

	memnode_set("rows", LEAST_ROWS);
	s = SUBJECT_SESSION(.keys = ALL_KEYS, .pid = quiet);
	for (int i = 0; i < 5; i++)
		join(spawn(fill_tables, 0));
	resume(quiet);
	join(quiet);
	session_next(s);

	ASSERT_GT(SUBJECT_MISSED(s, "table_full"), 0);
	EXPECT_EQ(0, ALL_ITEMS(s, ALLOC, OVERFLOWED));
	EXPECT_EQ(sites, ALL_ITEMS(s, ALLOC, .site = NUMBERED_SITES));
	EXPECT_EQ(sites,
		  ALL_ITEMS(s, FREE, .site = NUMBERED_SITES, .pid = IS(quiet),
			    .free_node = IS(far_node)));
	session_end(s);
}

TEST_F(tracked, noisy_scope_cannot_crowd_out_another)
{
	const int sites = 20;
	pid_t quiet = spawn_stopped(cross_from_every_site, sites);
	pid_t noisy = spawn_stopped(fill_tables, 0);
	struct session *of_quiet, *of_noisy;

	memnode_set("rows", LEAST_ROWS);
	memnode_set("scope_rows", EXERCISER_NUMBERED_SITES);
	of_noisy = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE, .pid = noisy);
	of_quiet = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE, .pid = quiet);
	resume(noisy);
	join(noisy);
	resume(quiet);
	join(quiet);

	session_next(of_noisy);
	ASSERT_GT(ALL_ITEMS(of_noisy, ALLOC, OVERFLOWED), 0);
	session_next(of_quiet);
	EXPECT_EQ(sites, ALL_ITEMS(of_quiet, FREE, .site = NUMBERED_SITES));
	session_end(of_noisy);
	session_end(of_quiet);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
