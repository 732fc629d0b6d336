// SPDX-License-Identifier: GPL-2.0
/* What a report in text shows, in which order, and how long it is. */
#include "tool/harness.h"

#define PAGE_LINES 50

#define EXPECT_NO_TEXT(words)            \
	EXPECT_FALSE(text_has(m, words)) \
	TH_LOG("'%s' in:\n%s", words, m->output)

#define EXPECT_ORDER(first, second)                 \
	EXPECT_TRUE(comes_before(m, first, second)) \
	TH_LOG("no '%s' before '%s' in:\n%s", first, second, m->output)

static bool comes_before(const struct machine *m, const char *first,
			 const char *second)
{
	const char *at = strstr(m->output, first);

	return at && strstr(at, second);
}

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

static void add_cycle(struct machine *m, const char *site, struct fake_row row)
{
	row.origin = machine_site(m, site);
	row.kind = MEMNODE_ROW_ALLOC;
	machine_row(m, &row);
	row.kind = MEMNODE_ROW_FREE;
	machine_row(m, &row);
}

#define CYCLE(site, ...) add_cycle(m, site, (struct fake_row){ __VA_ARGS__ })

static void add_samples(struct machine *m, const char *symbol, uint32_t from,
			uint32_t home, uint64_t count)
{
	SAMPLES(m, count, from, U32(HOME, home),
		NEST(CODE, STR(NAME, symbol), U32(OFFSET, 4)));
}

static void add_missed(struct machine *m, enum memnode_tracker tracker,
		       const char *name, uint64_t count)
{
	*array_push(m->snapshot.missed, m->snapshot.nr_missed) =
		(struct missed){ tracker, name, count };
}

/* Every node has traffic of each kind with every other. */
static void make_busy(struct machine *m, uint32_t nodes)
{
	struct placement *placement = xzalloc(1, sizeof(*placement));

	machine_free(m);
	machine_init(m, (int)nodes);
	m->facts.sampling = (struct sampling){ MEMNODE_SOURCE_TIMER,
					       .frequency = 997 };
	m->snapshot.placement = placement;
	for (uint32_t a = 0; a < nodes; a++) {
		array_push(placement->nodes, placement->nr_nodes)->id = (int)a;
		for (uint32_t i = 0; i < 16 * nodes; i++) {
			uint32_t b = i % nodes;
			uint64_t count = (a == b ? 900 : 60) + i;
			char name[16];

			snprintf(name, sizeof(name), "code_%u", i / nodes);
			CYCLE(name, .alloc = a, .home = a, .other = b,
			      .count = count);
			CYCLE(name, SLAB, .alloc = a, .home = b, .other = a,
			      .count = count);
			add_samples(m, name, a, b, count);
		}
	}
}

CASE(a_default_report_is_one_page_on_any_machine)
{
	for (uint32_t nodes = 2; nodes <= 16; nodes *= 2) {
		make_busy(m, nodes);
		EXPECT_GE(PAGE_LINES, count_lines(machine_text(m, "", 80)))
		TH_LOG("%s", m->output);
		EXPECT_LT(PAGE_LINES - 10, count_lines(m->output));
		EXPECT_TEXT("code_15");
		EXPECT_TEXT("Pages");
		EXPECT_TEXT("Slab objects");
		EXPECT_TEXT("Accesses");
		EXPECT_LT(2 * PAGE_LINES,
			  count_lines(machine_text(m, "-v", 80)));
	}
}

CASE(top_and_by_are_not_cut_to_a_page)
{
	make_busy(m, 2);
	machine_text(m, "--top 30", 80);
	EXPECT_TEXT("in 34 rows");
	EXPECT_NO_TEXT("Left out");
	machine_text(m, "--by site", 80);
	EXPECT_NO_TEXT("see --top");
	EXPECT_NO_TEXT("Left out");
}

CASE(the_first_finding_leads_and_then_what_crosses_most)
{
	CYCLE("pipe_write", .other = 1, .count = 2000);
	CYCLE("local", .count = 8000);
	CYCLE("some", SLAB, .home = 1, .count = 300);
	CYCLE("local", SLAB, .count = 700);
	add_samples(m, "scan", 0, 1, 40);

	machine_text(m, "", 80);
	EXPECT_TEXT("1. Pages cross");
	EXPECT_ORDER("\nPages\n", "\nAccesses\n");
	EXPECT_ORDER("\nAccesses\n", "\nSlab objects\n");
}

CASE(a_section_with_nothing_to_show_takes_one_line)
{
	CYCLE("at_exit", .other = 1, .count = 5000,
	      .flags = MEMNODE_ROW_F_TEARDOWN);
	CYCLE("few", SLAB, .home = 1, .count = 10);
	CYCLE("many", SLAB, .count = 990);
	add_samples(m, "scan", 0, 0, 400);
	add_missed(m, MEMNODE_TRACKER_SLAB, "hook_missed", 500);

	machine_text(m, "", 80);
	EXPECT_TEXT("Left out; see -v "
		    "Pages: 5,000 allocated, 5,000 freed (100% cross-node) "
		    "Slab objects: 1,000 allocated (1.0% remote), 1,000 freed, "
		    "500 missed (hook_missed) Accesses: 400 samples");
	EXPECT_NO_TEXT("at_exit");
	machine_text(m, "--pages --slab", 80);
	EXPECT_TEXT("at_exit");
	EXPECT_TEXT("many");
}

CASE(crossing_rows_come_first_in_text_only)
{
	CYCLE("big", .count = 900);
	CYCLE("middle", .count = 500);
	CYCLE("far", .home = 1, .count = 7);
	CYCLE("handed", .other = 1, .count = 8);

	machine_text(m, "--pages", 80);
	EXPECT_ORDER("handed", "far");
	EXPECT_ORDER("far", "big");
	machine_text(m, "--pages --top 3", 80);
	EXPECT_ORDER("handed", "big");
	EXPECT_ORDER("big", "middle");
	EXPECT_NO_TEXT("far");
	machine_json(m, "--pages");
	EXPECT_JSON("/pages/rows/0/site", "'big'");
	EXPECT_JSON("/pages/rows/3/site", "'far'");
}

CASE(neither_local_nor_remote_rows_crowd_out_the_others)
{
	for (uint64_t i = 0; i < 60; i++) {
		char name[16];

		snprintf(name, sizeof(name), "near_%d.", (int)i);
		CYCLE(name, .count = 1000 - i);
		snprintf(name, sizeof(name), "far_%d.", (int)i);
		CYCLE(name, .home = 1, .count = 100 - i);
	}
	machine_text(m, "--pages", 80);
	EXPECT_ORDER("far_5.", "near_5.");
	EXPECT_NO_TEXT("far_59.");
}

CASE(bookkeeping_needs_verbose_unless_it_matters)
{
	CYCLE("f", .count = 10000);
	add_missed(m, MEMNODE_TRACKER_PAGES, "unknown_free", 900);
	add_missed(m, MEMNODE_TRACKER_PAGES, "overwritten", 3);
	add_missed(m, MEMNODE_TRACKER_PAGES, "no_state", 800);
	add_missed(m, MEMNODE_TRACKER_ACCESS, "idle", 5000);

	machine_text(m, "--pages --access", 80);
	EXPECT_TEXT("Freed 10,000 39.1 MiB Missed 800 no_state: on a CPU");
	EXPECT_NO_TEXT("unknown_free");
	EXPECT_NO_TEXT("overwritten");
	EXPECT_NO_TEXT("idle");
	EXPECT_NO_TEXT("alloc node");
	machine_text(m, "--pages --access --verbose", 80);
	EXPECT_TEXT("Missed 1,703 unknown_free 900");
	EXPECT_TEXT("idle 5,000");
	EXPECT_TEXT("alloc node");
	EXPECT_TEXT("cross-node 0");
}

CASE(a_matrix_has_the_nodes_that_cross)
{
	for (int id = 2; id < 16; id++)
		machine_add_node(m, id, id < 12 ? "2" : "", 1 << 30);
	CYCLE("f", .alloc = 3, .home = 3, .other = 9, .count = 70);
	CYCLE("f", .count = 5);

	machine_text(m, "--pages", 80);
	EXPECT_TEXT("freed on node alloc node 3 9 3 0 70 9 0 0 Allocated");
	EXPECT_TEXT("Nodes 12-15 have no CPUs");
}

TEST_HARNESS_MAIN
