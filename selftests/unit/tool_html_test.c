// SPDX-License-Identifier: GPL-2.0
/* The bounds on a page's data. host/html_test.py sees it in a browser. */
#include <json.h>

#include "tool/harness.h"
#include "util/alloc.h"
#include "output/html/html.h"

#define DATA_TAG "id=\"data\">"
#define CROSSING_ROW(index, member) \
	"/1/tables/0/crossing/rows/" #index "/" member

/* The pictures' data is then at "/1" for json_at(). */
static void render(struct machine *m, const struct timeline *timeline)
{
	const struct query query = { .trackers = TRACK_ALL,
				     .top = DEFAULT_HTML_ROWS };
	static const struct recording recording = {
		.keys = MEMNODE_KEY_SITE | MEMNODE_KEY_MOVE_CAUSE,
	};
	struct report *report;
	FILE *stream;
	size_t size;

	row_table_move(&m->accesses, &m->snapshot);
	snapshot_resolve(&m->snapshot, &m->names);
	m->facts.recording = &recording;
	report = report_new(&m->snapshot, &query, &m->facts);
	stream = open_memstream(&m->output, &size);
	html_report(stream, report, timeline);
	fclose(stream);
	report_free(report);
	m->json = json_tokener_parse(strstr(m->output, DATA_TAG) +
				     strlen(DATA_TAG));
}

static const struct timeline no_intervals;

CASE(many_rows_with_long_names_make_a_small_page)
{
	for (int i = 0; i < 20000; i++) {
		char *name = xformat("f%05d%0400d", i, 0);

		ROW(m, FREE, .other = 1, .count = i ? 1 : 7,
		    .origin = machine_site(m, name));
		free(name);
	}
	ROW(m, FREE, .count = 1000000, .origin = machine_site(m, "local"));
	render(m, &no_intervals);

	EXPECT_LT(strlen(m->output), 1000000U);
	EXPECT_JSON("/0/pages/summary/cross_node/count", "20006");
	EXPECT_JSON("/1/tables/0/crossing/rows/0/count", "7");
	EXPECT_JSON("/1/tables/0/crossing/omitted", "19900");
	EXPECT_JSON("/1/tables/0/crossing/total", "20006");
	EXPECT_JSON("/1/tables/0/local/rows/0/cells", "['local']");
	EXPECT_JSON("/1/flames/0/total", "20006");
	EXPECT_JSON("/1/flames/0/branches/0/count", "7");
}

CASE(a_page_has_the_busiest_families_and_no_processes)
{
	machine_place(m, "server", 2000);
	render(m, &no_intervals);

	EXPECT_LT(strlen(m->output), 100000U);
	EXPECT_JSON("/0/placement/nodes/1/memory/cache", "105906176");
	EXPECT_JSON("/0/placement/groups/19/memory/1",
		    "{'home':1,'bytes':2097152}");
	EXPECT_JSON("/0/placement/groups/20", "absent");
	EXPECT_JSON("/0/placement/processes_omitted", "1980");
}

CASE(a_long_run_has_few_steps_and_loses_nothing)
{
	const struct query query = { .trackers = TRACK_ALL };
	static struct timeline timeline;

	ROW(m, FREE, .other = 1, .count = 3);
	ROW(m, FREE, .count = 1);
	ROW(m, LIVE, .count = 50);
	for (uint64_t second = 0; second < 1001; second++) {
		m->snapshot.start = second * NSEC_PER_SEC;
		m->snapshot.end = m->snapshot.start + NSEC_PER_SEC;
		timeline_add(&timeline, &m->snapshot, &query);
	}
	render(m, &timeline);

	EXPECT_JSON("/1/timeline/0/pages_freed", "[4,12,0]");
	EXPECT_JSON("/1/timeline/100/start", "'400.000000000'");
	EXPECT_JSON("/1/timeline/100/end", "'404.000000000'");
	EXPECT_JSON("/1/timeline/249/pages_freed", "[4,12,0]");
	EXPECT_JSON("/1/timeline/250/pages_freed", "[1,3,0]");
	EXPECT_JSON("/1/timeline/251", "absent");
}

CASE(a_step_has_every_sample_and_its_exact_times)
{
	const struct query query = { .trackers = TRACK_ALL };
	struct access access;
	struct row row;
	static struct timeline timeline;

	row_init(&row, &access, &m->names);
	row.amount.count = 3;
	row.cpu_node = 0;
	access.flags = MEMNODE_ACCESS_F_ADDRESS_LOST;
	row_table_add_samples(&m->accesses, &row, &m->names);
	row_table_move(&m->accesses, &m->snapshot);
	m->snapshot.start = 31536000 * NSEC_PER_SEC + 1;
	m->snapshot.end = m->snapshot.start + NSEC_PER_SEC;
	timeline_add(&timeline, &m->snapshot, &query);
	render(m, &timeline);

	EXPECT_JSON("/0/access/summary/samples/count", "3");
	EXPECT_JSON("/1/timeline/0/access_samples", "[3,0,0]");
	EXPECT_JSON("/1/timeline/0/start", "'31536000.000000001'");
}

CASE(only_a_consumers_frees_are_drawn_as_such)
{
	static const uint32_t marks[] = {
		0,
		MEMNODE_ROW_F_TEARDOWN,
		MEMNODE_ROW_F_RECLAIMED,
		MEMNODE_ROW_F_EVICTED,
		MEMNODE_ROW_F_OBSERVER,
	};
	const struct query query = { .trackers = TRACK_ALL };
	static struct timeline timeline;

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		ROW(m, FREE, .other = 1, .count = 16 >> i, .flags = marks[i]);
	timeline_add(&timeline, &m->snapshot, &query);
	render(m, &timeline);

	EXPECT_JSON("/1/timeline/0/pages_freed", "[0,16,15]");
	EXPECT_JSON("/1/flames/0/kind", "'allocator'");
	EXPECT_JSON("/1/flames/0/total", "16");
	EXPECT_JSON("/1/flames/2/kind", "'incidental_allocator'");
	EXPECT_JSON("/1/flames/2/total", "15");
	EXPECT_JSON("/1/tables/0/crossing/total", "31");
	EXPECT_JSON(CROSSING_ROW(0, "consumed"), "true");
	EXPECT_JSON(CROSSING_ROW(1, "consumed"), "absent");
	EXPECT_JSON(CROSSING_ROW(1, "notes"), "['teardown']");
	EXPECT_JSON(CROSSING_ROW(2, "notes"), "['reclaimed']");
	EXPECT_JSON(CROSSING_ROW(3, "notes"), "['evicted']");
	EXPECT_JSON(CROSSING_ROW(4, "observer"), "true");
}

CASE(moves_within_a_node_have_a_table_by_cause)
{
	REPLY(m, ROW_GET, U32(TRACKER, MEMNODE_TRACKER_PAGES),
	      U32(KIND, MEMNODE_ROW_MOVE), U64(ID, 1), U64(COUNT, 512),
	      U64(BYTES, 2 << 20), U32(HOME, 1), U32(TO_NODE, 1),
	      U32(MOVE_CAUSE, MEMNODE_MOVE_COLLAPSE));
	render(m, &no_intervals);

	EXPECT_JSON("/1/tables/1/section", "'moves'");
	EXPECT_JSON("/1/tables/1/keys", "'move_cause'");
	EXPECT_JSON("/1/tables/1/local/rows/0/cells", "['collapse']");
	EXPECT_JSON("/1/tables/2/section", "'slab'");
}

CASE(the_tools_own_mappings_are_not_hot)
{
	const struct region heap = { .name = "[heap]" };

	for (pid_t pid = 7; pid <= 8; pid++) {
		struct access access;
		struct row row;

		row_init(&row, &access, &m->names);
		row.amount.count = pid == 7 ? 2 : 900;
		access.flags = pid == 7 ? 0 : MEMNODE_ACCESS_F_OBSERVER;
		row_mirror_flags(&row);
		row.cpu_node = 0;
		row.home = 1;
		access.pid = pid;
		access.address = hex_value(0x1000);
		access.region = &heap;
		row_table_add_samples(&m->accesses, &row, &m->names);
	}
	render(m, &no_intervals);

	EXPECT_JSON("/1/mappings/items/0/pid", "7");
	EXPECT_JSON("/1/mappings/items/1", "absent");
	EXPECT_JSON("/1/mappings/observer", "900");
}

CASE(a_large_mapping_has_few_columns)
{
	const struct region heap = { .name = "[heap]" };

	for (uint64_t page = 0; page < 1001; page++) {
		struct access access;
		struct row row;

		row_init(&row, &access, &m->names);
		row.amount.count = 2;
		row.cpu_node = 0;
		row.home = page >= 4;
		access.pid = 7;
		access.address = hex_value(page * 0x1000 + 8);
		access.page_offset = number_value(8);
		access.region = &heap;
		row_table_add_samples(&m->accesses, &row, &m->names);
	}
	render(m, &no_intervals);

	EXPECT_JSON(
		"/1/mappings/items/0/columns/0",
		"{'first':'0x0','last':'0x7000','pages':8,'nodes':[[0,16,8,8],[1,0,0,8]]}");
	EXPECT_JSON("/1/mappings/items/0/columns/125/pages", "1");
	EXPECT_JSON("/1/mappings/items/0/columns/126", "absent");
}

CASE(no_name_can_open_or_close_an_element)
{
	const char *data;

	ROW(m, FREE, .other = 1, .count = 1,
	    .origin = machine_site(m, "<!--<script></script>"));
	render(m, &no_intervals);

	data = strstr(m->output, DATA_TAG);
	EXPECT_EQ(strstr(data, "</script>\n<script>"), strchr(data, '<'));
	EXPECT_JSON("/1/tables/0/crossing/rows/0/cells",
		    "['<!--<script></script>']");
}

TEST_HARNESS_MAIN
