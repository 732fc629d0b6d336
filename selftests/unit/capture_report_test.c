// SPDX-License-Identifier: GPL-2.0
/* What report makes of a capture's intervals, and CSV and folded stacks. */
#include <json.h>

#include "capture/tape.h"
#include "tool/harness.h"
#include "util/alloc.h"

#define LIVE(key) "/pages/summary/live/" key
#define FILE_ID U64(DEVICE, 8ULL << 32 | 1), U64(INODE, 12)

static uint64_t origin_of(struct machine *m, const char *site, const char *comm,
			  uint32_t pid)
{
	uint64_t root = DESCRIBE(m, CGROUP_GET, STR(NAME, ""));
	uint64_t cgroup = DESCRIBE(m, CGROUP_GET, STR(NAME, comm),
				   U64(PARENT, root));
	uint64_t owner = DESCRIBE(
		m, OWNER_GET, U32(PID, pid), STR(NAME, comm), U32(TID, pid + 1),
		U32(FLAGS, pid == 7 ? MEMNODE_OWNER_F_EXITED : 0), U64(TIME, 3),
		U64(CGROUP, cgroup));
	uint64_t caller = DESCRIBE(m, FRAME_GET, STR(NAME, "entry"));
	uint64_t frame = DESCRIBE(m, FRAME_GET, STR(NAME, site),
				  STR(MODULE, "mod"), U64(PARENT, caller));

	return DESCRIBE(m, ORIGIN_GET, U64(FRAME, frame), U64(OWNER, owner),
			U32(ORDER, 0), U32(CONTEXT, MEMNODE_CONTEXT_SOFTIRQ),
			U32(REASON, MEMNODE_REASON_ACCIDENT),
			STR(GFP, "GFP_KERNEL"), STR(MIGRATETYPE, "movable"),
			U32(FLAGS, MEMNODE_ORIGIN_F_FOREIGN_PREDECESSOR),
			U64(CACHE,
			    DESCRIBE(m, CACHE_GET, STR(NAME, "dentry"))));
}

/* Each kind of row, @times over. */
static void add_events(struct machine *m, uint64_t origin, uint64_t times)
{
	const struct origin *known = names_entry(&m->names, NAME_ORIGIN,
						 origin);

	ROW(m, ALLOC, .home = 1, .count = 9 * times, .origin = origin);
	ROW(m, FREE, .home = 1, .other = 1, .count = 5 * times,
	    .origin = origin, .frame = known->frame->entry.id,
	    .owner = known->owner->entry.id);
	ROW(m, FREE, SLAB, .count = times, .origin = origin,
	    .flags = MEMNODE_ROW_F_DEFERRED | MEMNODE_ROW_F_ESTIMATED);
	ROW(m, FREE, .other = 1, .count = 2 * times,
	    .flags = MEMNODE_ROW_F_OVERFLOW);
	ROW(m, MOVE, .home = 1, .count = 3 * times, .origin = origin);
	SAMPLES(m, 4 * times, 0, U32(HOME, 1), U64(ORIGIN, origin),
		U64(OWNER, known->owner->entry.id), U64(PFN, 0),
		U32(OFFSET, 72), U64(ADDRESS, 0x7048), FILE_ID,
		U32(GENERATION, 0), U32(OP, MEMNODE_OP_STORE), U32(SIZE, 8),
		U64(DATA_SRC, 0x13668800042), U64(LATENCY, 400 * times),
		NEST(CODE, STR(NAME, "scan"), U32(OFFSET, 3)));
	SAMPLES(m, times, 1, U32(FLAGS, MEMNODE_ACCESS_F_ADDRESS_LOST));
	REPLY(m, WINDOW, U64(TIME, m->snapshot.end), U64(MARK, 1),
	      NEST(MISSED, U32(TRACKER, 0), STR(NAME, "unknown_free"),
		   U64(COUNT, 31 * times)),
	      NEST(PATH, U32(TRACKER, 0), STR(NAME, "cma"),
		   U32(COVERAGE, MEMNODE_COVERAGE_GAP)));
}

CASE(intervals_add_up_to_what_stat_shows_by_every_key)
{
	uint64_t origin = origin_of(m, HOSTILE, HOSTILE, 7);
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	for (uint64_t times = 1; times <= 2; times++) {
		add_events(m, origin, times);
		tape_interval(&tape);
	}
	tape_finish(&tape);
	m->snapshot.start = 5 * NSEC_PER_SEC;
	m->snapshot.end = 9 * NSEC_PER_SEC;
	add_events(m, origin, 3);

	for (const struct key *key = all_keys; key->name; key++) {
		char *line = xformat(
			"report --json --columns op,level,latency --by %s",
			key->name);
		char *expected;

		machine_json(m, strchr(line, ' '));
		expected = xstrcopy(json_at(m, ""));
		RUN(line);
		EXPECT_JSON("/capture/intervals", "2");
		json_object_object_del(m->json, "capture");
		EXPECT_JSON("", expected);
		free(expected);
		free(line);
	}
}

/* From 5 to 13 seconds: 100 are allocated, 60 freed, 10 more come, 25 move. */
static void record_a_life(struct machine *m)
{
	uint64_t origin = machine_site(m, "f");
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	ROW(m, LIVE, .count = 70, .origin = origin);
	ROW(m, LIVE, .count = 30, .origin = origin);
	tape_hold(&tape);
	ROW(m, ALLOC, .count = 100, .origin = origin);
	ROW(m, LIVE, .count = 100, .origin = origin);
	tape_interval(&tape);

	ROW(m, LIVE, .count = 50, .origin = origin);
	tape_hold(&tape);
	ROW(m, ALLOC, .count = 10, .origin = origin);
	ROW(m, LIVE, .count = 10, .origin = origin);
	ROW(m, FREE, .other = 1, .count = 60, .origin = origin);
	tape_interval(&tape);
	tape_interval(&tape);

	ROW(m, LIVE, .home = 1, .count = 25, .origin = origin);
	tape_hold(&tape);
	ROW(m, MOVE, .other = 1, .count = 25, .origin = origin);
	ROW(m, FREE, .count = 25, .origin = origin);
	tape_interval(&tape);
	tape_finish(&tape);
}

CASE(what_a_later_interval_frees_or_moves_is_not_live)
{
	record_a_life(m);
	RUN("report --json --pages --remote");
	EXPECT_JSON(LIVE("count"), "25");
	EXPECT_JSON("/pages/rows/0/home", "1");
	EXPECT_JSON("/pages/rows/0/free_node", "null");
	EXPECT_JSON("/warnings", "[]");

	RUN("report --json --time ,11");
	EXPECT_JSON(LIVE("count"), "50");
	EXPECT_JSON(LIVE("bytes"), "204800");
	EXPECT_JSON("/capture/intervals", "3");
}

CASE(pruned_names_are_forgotten_and_the_rest_keep_their_numbers)
{
	const uint64_t lasting = machine_site(m, "f");
	struct tape tape;
	size_t written;

	tape_start(&tape, m, "memnode.data");
	ROW(m, LIVE, .count = 70, .origin = lasting);
	tape_hold(&tape);
	ROW(m, ALLOC, .count = 70, .origin = lasting);
	ROW(m, LIVE, .count = 70, .origin = lasting);
	for (int i = 0; i < 100; i++)
		ROW(m, FREE, .count = 1, .origin = machine_site(m, "g"));
	tape_interval(&tape);

	written = tape.writer.encoder.written.count;
	names_keep_id(&m->names, lasting);
	names_prune(&m->names);
	writer_forget(&tape.writer, &m->names);
	EXPECT_GE(written - 200, tape.writer.encoder.written.count);

	ROW(m, LIVE, .count = 30, .origin = lasting);
	tape_hold(&tape);
	ROW(m, FREE, .count = 1, .origin = machine_site(m, "g"));
	tape_interval(&tape);
	tape_finish(&tape);

	RUN("report --json --pages --by site");
	EXPECT_JSON(LIVE("count"), "30");
	EXPECT_JSON("/pages/rows/0/site", "'g'");
	EXPECT_JSON("/pages/rows/0/count", "101");
	EXPECT_JSON("/pages/rows/1/site", "'f'");
}

CASE(live_rows_of_a_later_stretch_say_how_exact_they_are)
{
	record_a_life(m);
	RUN("report --json --time 8");
	EXPECT_JSON(LIVE("count"), "10");
	EXPECT_JSON("/warnings", "[]");

	RUN("report --json --time 8 --live");
	EXPECT_JSON(LIVE("count"), "50");
	EXPECT_JSON("/pages/rows/1", "absent");

	RUN("report --time 7,11 -v");
	EXPECT_TEXT(
		"[7.000] 4.00 seconds of the test Recorded on db1, Linux 6.12.0");
	EXPECT_TEXT("Live 10 ");
	EXPECT_TEXT(
		"Up to 10 of the live pages may have been allocated before");
}

CASE(time_picks_whole_intervals)
{
	static const struct {
		const char *line, *time, *count;
	} picks[] = {
		{ "report --json --time 7", "7.0", "1" },
		{ "report --json --time 6.999999999", "5.0", "1" },
		{ "report --json --time 7,9", "7.0", "1" },
		{ "report --json --time 6.5,9.1", "5.0", "3" },
		{ "report --json --time 9,", "9.0", "2" },
		{ "report --json --time 0,99", "5.0", "4" },
	};

	record_a_life(m);
	for (size_t i = 0; i < ARRAY_SIZE(picks); i++) {
		RUN(picks[i].line);
		EXPECT_EQ(atof(picks[i].time), atof(json_at(m, "/time")));
		EXPECT_JSON("/capture/intervals", picks[i].count);
	}
	EXPECT_REFUSAL(1, "report --time 13", "goes from 5.000 to 13.000");
	EXPECT_REFUSAL(1, "report --time ,5", "goes from 5.000 to 13.000");
	EXPECT_REFUSAL(2, "report --time 9,8", "--time takes");
	EXPECT_REFUSAL(2, "report --time ,", "--time takes");
	EXPECT_REFUSAL(2, "lines --time 8", "add -i FILE");
	EXPECT_REFUSAL(2, "lines -i memnode.data -- true", "takes no command");
}

static void record_two_tasks(struct machine *m)
{
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	add_events(m, origin_of(m, "f", "web", 10), 1);
	ROW(m, ALLOC, .count = 100, .origin = origin_of(m, "g", "web2", 20));
	tape_interval(&tape);
	SAMPLES(m, 6, 0, U32(HOME, 0), U64(PFN, 5), U32(OFFSET, 0),
		U64(ADDRESS, 0x7000), FILE_ID);
	SAMPLES(m, 50, 0, U32(HOME, 0), U64(ADDRESS, 0x9000));
	tape_interval(&tape);
	tape_finish(&tape);
}

CASE(tasks_and_cgroups_are_filters)
{
	record_two_tasks(m);
	RUN("report --json -p 20");
	EXPECT_JSON("/pages/summary/allocated/count", "100");
	EXPECT_JSON("/access/rows", "[]");
	RUN("report --json -t 11,21");
	EXPECT_JSON("/pages/summary/allocated/count", "109");
	RUN("report --json -G /sys/fs/cgroup/web/");
	EXPECT_JSON("/pages/summary/allocated/count", "9");
	EXPECT_JSON("/access/summary/samples/count", "4");
	EXPECT_REFUSAL(1, "report --node 2", "has no node 2; it has 0, 1");
}

CASE(a_unit_is_found_by_its_name)
{
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	ROW(m, ALLOC, .count = 3,
	    .origin = origin_of(m, "f", "system.slice/db.service", 10));
	ROW(m, ALLOC, .count = 50,
	    .origin = origin_of(m, "f", "system.slice/db2.service", 20));
	tape_interval(&tape);
	tape_finish(&tape);
	RUN("report --json -G db");
	EXPECT_JSON("/pages/summary/allocated/count", "3");
	RUN("report --json -G db2.service");
	EXPECT_JSON("/pages/summary/allocated/count", "50");
}

CASE(a_file_is_followed_from_node_to_node)
{
	record_two_tasks(m);
	RUN("report --json --id 8:1:12 --time 6");
	EXPECT_JSON(
		"/access/rows",
		"[{'home':1,'cpu_node':0,'count':4,'pfn':'0x0','address':'0x7000'}]");
	EXPECT_JSON("/pages", "absent");
	RUN("report --json --id 8:1:12:0 --time 8");
	EXPECT_JSON(
		"/access/rows",
		"[{'home':0,'cpu_node':0,'count':6,'pfn':'0x5','address':'0x7000'}]");
	RUN("report --json --id 8:1:12:1 --time 6");
	EXPECT_JSON("/access/rows", "[]");
	EXPECT_REFUSAL(2, "report --id 8:1", "--id takes");
	EXPECT_REFUSAL(2, "report --id 8:1:12 --slab", "for accesses only");
}

CASE(what_was_not_collected_is_an_error_that_names_the_flag)
{
	m->status.trackers = TRACK_PAGES;
	m->status.keys = MEMNODE_KEY_SITE | MEMNODE_KEY_REASON;
	record_a_life(m);
	RUN("report --json");
	EXPECT_JSON("/slab", "absent");
	EXPECT_REFUSAL(1, "report --pages --slab", "without --slab");
	EXPECT_REFUSAL(1, "report --cache x", "without --slab");
	EXPECT_REFUSAL(1, "report --by page", "without --access");
	EXPECT_REFUSAL(1, "lines -i memnode.data", "without --access");
	EXPECT_REFUSAL(1, "report --by stack,gfp",
		       "without stack,gfp; add that to record's --by");
	EXPECT_REFUSAL(1, "report --bandwidth", "without --bandwidth");
	EXPECT_REFUSAL(1, "report -p 1", "without process");
}

CASE(a_name_that_came_late_holds_for_earlier_rows)
{
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	ROW(m, FREE, .count = 1, .origin = m->last_id + 4);
	tape_interval(&tape);
	ROW(m, FREE, .count = 2, .origin = machine_site(m, "late"));
	tape_interval(&tape);
	tape_finish(&tape);

	RUN("report --json");
	EXPECT_JSON("/pages/rows/0/site", "'late'");
	EXPECT_JSON("/pages/rows/0/count", "3");
}

CASE(many_addresses_cost_detail_before_names)
{
	const uint64_t pages = MAX_ACCESS_ROWS / 2 + 100;
	struct access access;
	struct row row;
	struct tape tape;

	row_init(&row, &access, &m->names);
	row.amount.count = 1;
	row.cpu_node = row.home = 0;
	access.code = names_code(&m->names,
				 &(struct code){ .function = "scan" });
	tape_start(&tape, m, "memnode.data");
	for (uint64_t offset = 8; offset <= 16; offset += 8) {
		for (uint64_t page = 0; page < pages; page++) {
			access.page_offset = number_value(offset);
			access.address = hex_value(page * 4096 + offset);
			row_table_add_samples(&m->accesses, &row, &m->names);
		}
		tape_interval(&tape);
	}
	tape_finish(&tape);

	RUN("report --json --by symbol,page --top 1");
	EXPECT_JSON("/access/rows/0/count", "2");
	EXPECT_JSON("/access/rows/0/symbol", "'scan'");
	EXPECT_JSON("/access/rows/0/address", "'0x0'");
	EXPECT_EQ(pages - 1,
		  strtoull(json_at(m, "/access/rows_omitted"), NULL, 10));
	RUN("report --by symbol,type");
	EXPECT_TEXT("the coldest, with 65536 samples, are in overflow rows");
}

CASE(bandwidth_adds_up_but_for_the_occupancy)
{
	struct bandwidth_row rows[] = {
		{ .thread = { 7, 8, "a" },
		  .readings = { { 1000 }, { 1 }, { 3 } } },
		{ .thread = { 7, 9, "b" },
		  .readings = { { 500 }, { 10 }, { 30 } } },
	};
	struct bandwidth bandwidth = { .nanoseconds = 2 * NSEC_PER_SEC,
				       .by_thread = true,
				       .rows = rows,
				       .nr_rows = 2 };
	struct tape tape;

	m->facts.bandwidth = &bandwidth;
	tape_start(&tape, m, "memnode.data");
	tape_interval(&tape);
	bandwidth.nr_rows = 1;
	m->facts.cgroup_removed = true;
	tape_interval(&tape);
	bandwidth = (struct bandwidth){ .unavailable = "it was unmounted" };
	tape_interval(&tape);
	tape_finish(&tape);

	RUN("report --json --time ,9");
	EXPECT_JSON("/bandwidth/rows/0/remote_bytes", "24");
	EXPECT_JSON("/bandwidth/rows/0/llc_occupancy_bytes", "1000");
	EXPECT_TRUE(strstr(json_at(m, "/warnings"), "removed"));
	RUN("report --json --time 6 --bandwidth --by thread");
	EXPECT_JSON("/bandwidth/rows/0/comm", "'b'");
	EXPECT_JSON("/bandwidth/rows/1/total_bytes", "3");
	EXPECT_JSON("/warnings", "[]");
	RUN("report --json");
	EXPECT_JSON("/bandwidth/unavailable", "'it was unmounted'");
	RUN("report --json --pages");
	EXPECT_JSON("/bandwidth", "absent");
}

CASE(a_key_of_no_chosen_section_gets_a_warning)
{
	record_two_tasks(m);
	RUN("report --pages --access --by symbol");
	EXPECT_FALSE(strstr(complaints(), "the key"));
	RUN("report --pages --by symbol");
	EXPECT_TRUE(strstr(complaints(), "the key symbol is for --access"));
}

CASE(csv_has_all_sections_in_one_table)
{
	record_two_tasks(m);
	RUN("report --csv --time 6 --columns latency --by site,cache,page");
	EXPECT_STREQ(
		"time,seconds,section,home,alloc_node,free_node,cpu_node,to_node,count,bytes,bytes_requested,foreign_predecessors,notes,site,module,cache,merged_with,pfn,address,latency:mean\n"
		"5.000000000,2.000000000,pages,1,0,1,,,5,20480,,,,f,mod,dentry,,,,\n"
		"5.000000000,2.000000000,pages,0,0,1,,,2,8192,,,overflow,,,,,,,\n"
		"5.000000000,2.000000000,moves,1,,,,0,3,12288,,,,f,mod,dentry,,,,\n"
		"5.000000000,2.000000000,slab,0,0,0,,,1,64,48,1,\"estimated deferred\",f,mod,dentry,,,,\n"
		"5.000000000,2.000000000,access,1,,,0,,4,,,,,f,mod,dentry,,0x0,0x7000,100\n"
		"5.000000000,2.000000000,access,,,,1,,1,,,,address_lost,,,,,,,\n",
		m->output);
	EXPECT_TRUE(strstr(complaints(), "warning: A table was full"));
	EXPECT_REFUSAL(2, "report --csv --json", "only one format");
}

CASE(a_csv_cell_never_becomes_a_formula)
{
	static const char *const cells[][2] = {
		{ "=1+1", ",'=1+1," },
		{ "+1", ",'+1," },
		{ "-1", ",'-1," },
		{ "@SUM(A1)", ",'@SUM(A1)," },
		{ "  =1", ",\"'  =1\"," },
		{ "\t=1", ",\\x09=1," },
		{ "\r=1", ",\\x0d=1," },
		{ "\uff1d"
		  "1",
		  ",'\uff1d"
		  "1," },
		{ "a-b=c", ",a-b=c," },
		{ HOSTILE,
		  ",\"'=q\"\",\\x0a\\x1b[2J;'@x\\xff\\xe2\\x80\\xae\"," },
	};
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		ROW(m, FREE, .count = 1,
		    .origin = origin_of(m, "f", cells[i][0], 1));
	tape_interval(&tape);
	tape_finish(&tape);

	RUN("report --csv --by process");
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++) {
		EXPECT_TRUE(strstr(m->output, cells[i][1]))
		TH_LOG("no %s in:\n%s", cells[i][1], m->output);
	}
}

CASE(folded_stacks_go_from_the_outermost_frame)
{
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	add_events(m, origin_of(m, "f", "a;b\n 1", 10), 1);
	tape_interval(&tape);
	tape_finish(&tape);

	RUN("report --folded");
	EXPECT_STREQ("entry;f;[alloc=0,home=1,free=1] 5\n"
		     "[overflow];[alloc=0,home=0,free=1,overflow] 2\n",
		     m->output);
	RUN("report --folded --access --remote --by process,symbol");
	EXPECT_STREQ("10;a\\x3bb\\x0a 1;scan [kernel];[cpu=0,home=1] 4\n",
		     m->output);
	EXPECT_REFUSAL(2, "report --folded --pages --slab", "one count");
}

TEST_HARNESS_MAIN
