// SPDX-License-Identifier: GPL-2.0
/* Subtraction, grouping and filters, as JSON shows them. */
#include "tool/harness.h"

#define MISSED(name, count) \
	NEST(MISSED, U32(TRACKER, 0), STR(NAME, name), U64(COUNT, count))

static void next_window(struct machine *m)
{
	m->snapshot.nr_rows = 0;
	m->snapshot.nr_missed = 0;
}

CASE(a_window_has_only_its_own_counts)
{
	struct baseline baseline = {};

	ROW(m, FREE, .id = 9, .count = 50);
	ROW(m, FREE, .id = 3, .count = 10, .other = 1);
	ROW(m, FREE, .id = 4, .count = 70, .home = 1);
	ROW(m, LIVE, .count = 100);
	REPLY(m, WINDOW, U64(TIME, 1500000000), U64(MARK, 1),
	      MISSED("unknown_free", 5));
	snapshot_subtract(&m->snapshot, &baseline);

	next_window(m);
	ROW(m, FREE, .id = 3, .count = 40, .other = 1);
	ROW(m, FREE, .id = 9, .count = 50);
	ROW(m, FREE, .id = 12, .count = 7, .alloc = 1);
	ROW(m, LIVE, .count = 2);
	REPLY(m, WINDOW, U64(TIME, 1750000001), U64(MARK, 1),
	      MISSED("unknown_free", 8));
	snapshot_subtract(&m->snapshot, &baseline);
	baseline_free(&baseline);

	machine_json(m, "--by order");
	EXPECT_JSON("/time", "1.500000000");
	EXPECT_JSON("/seconds", "0.250000001");
	EXPECT_JSON("/pages/missed/unknown_free", "3");
	EXPECT_JSON(
		"/pages/rows/0",
		"{'home':0,'alloc_node':0,'free_node':1,'count':30,'bytes':122880,'order':null}");
	EXPECT_JSON("/pages/rows/1/count", "7");
	EXPECT_JSON("/pages/rows/2/count", "2");
	EXPECT_JSON("/pages/rows/2/free_node", "null");
	EXPECT_JSON("/pages/rows/3", "absent");
}

CASE(an_unchanged_counter_may_be_left_out)
{
	struct baseline baseline = {};

	ROW(m, FREE, .id = 1, .count = 10);
	ROW(m, FREE, .id = 2, .count = 20);
	snapshot_subtract(&m->snapshot, &baseline);

	next_window(m);
	EXPECT_TRUE(baseline_carry(&baseline, 1, 10));
	EXPECT_FALSE(baseline_carry(&baseline, 2, 21));
	EXPECT_FALSE(baseline_carry(&baseline, 3, 0));
	ROW(m, FREE, .id = 2, .count = 21);
	snapshot_subtract_rows(&m->snapshot, &baseline);

	next_window(m);
	ROW(m, FREE, .id = 1, .count = 13);
	snapshot_subtract(&m->snapshot, &baseline);
	EXPECT_FALSE(baseline_carry(&baseline, 2, 21));
	baseline_free(&baseline);
	ASSERT_EQ(1, m->snapshot.nr_rows);
	EXPECT_EQ(3, m->snapshot.rows[0].amount.count);
}

CASE(a_counter_that_falls_does_not_wrap)
{
	struct baseline baseline = {};

	ROW(m, FREE, .id = 1, .count = 10);
	snapshot_subtract(&m->snapshot, &baseline);
	next_window(m);
	ROW(m, FREE, .id = 1, .count = 9);
	snapshot_subtract(&m->snapshot, &baseline);
	baseline_free(&baseline);
	EXPECT_EQ(0, m->snapshot.nr_rows);
}

CASE(parts_of_a_function_are_one_site)
{
	static const char *const symbols[] = {
		"f",	  "f.isra.0",	       "f.constprop.3.isra.0",
		"f.cold", "f.llvm.1234567890", "f.part.0.cold",
	};

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		ROW(m, LIVE, .count = 1, .origin = machine_site(m, symbols[i]));
	ROW(m, LIVE, .count = 1, .origin = machine_site(m, "f.partial"));

	machine_json(m, "--by site,stack");
	EXPECT_JSON("/pages/rows/0/count", "6");
	EXPECT_JSON("/pages/rows/0/site", "'f'");
	EXPECT_JSON("/pages/rows/0/stack", "['alloc_pages','f']");
	EXPECT_JSON("/pages/rows/1/site", "'f.partial'");
}

static uint64_t site_in_module(struct machine *m, const char *module)
{
	uint64_t frame = DESCRIBE(m, FRAME_GET, STR(NAME, "init"),
				  STR(MODULE, module));

	return DESCRIBE(m, ORIGIN_GET, U64(FRAME, frame));
}

CASE(modules_keep_sites_apart)
{
	ROW(m, LIVE, .count = 3, .origin = site_in_module(m, "mod_a"));
	ROW(m, LIVE, .count = 2, .origin = site_in_module(m, "mod_b"));
	ROW(m, LIVE, .count = 1, .origin = machine_site(m, "init"));

	machine_json(m, "");
	EXPECT_JSON("/pages/rows/0/module", "'mod_a'");
	EXPECT_JSON("/pages/rows/1/module", "'mod_b'");
	EXPECT_JSON("/pages/rows/2/module", "null");

	machine_json(m, "--module mod-[b-c]");
	EXPECT_JSON("/pages/rows/0/module", "'mod_b'");
	EXPECT_JSON("/pages/summary/live/count", "2");
}

static uint64_t task(struct machine *m, uint32_t tid, uint64_t start_time)
{
	uint64_t owner = DESCRIBE(m, OWNER_GET, U32(PID, 42), U32(TID, tid),
				  STR(NAME, "cat"), U64(TIME, start_time));

	return DESCRIBE(m, ORIGIN_GET, U64(OWNER, owner));
}

CASE(threads_merge_and_reused_pids_do_not)
{
	ROW(m, LIVE, .count = 5, .origin = task(m, 42, 1500000000));
	ROW(m, LIVE, .count = 4, .origin = task(m, 43, 1500000000));
	ROW(m, LIVE, .count = 1, .origin = task(m, 42, 2000000000));

	machine_json(m, "--by process");
	EXPECT_JSON(
		"/pages/rows/0",
		"{'home':0,'alloc_node':0,'free_node':null,'count':9,'bytes':36864,'pid':42,'comm':'cat','start_time':1.500000000}");
	EXPECT_JSON("/pages/rows/1/start_time", "2.000000000");

	machine_json(m, "--by thread");
	EXPECT_JSON("/pages/rows/0/count", "6");
	EXPECT_JSON("/pages/rows/1/tid", "43");
}

CASE(cgroup_paths_start_at_the_root)
{
	uint64_t cgroup = 0;

	for (uint64_t count = 3; count; count--) {
		uint64_t owner;

		cgroup = DESCRIBE(m, CGROUP_GET, U64(PARENT, cgroup),
				  STR(NAME, count == 2 ? "a.slice" : "b"));
		owner = DESCRIBE(m, OWNER_GET, U64(CGROUP, cgroup));
		ROW(m, LIVE, .count = count,
		    .origin = DESCRIBE(m, ORIGIN_GET, U64(OWNER, owner)));
	}
	machine_json(m, "--by cgroup");
	EXPECT_JSON("/pages/rows/0/cgroup", "'/'");
	EXPECT_JSON("/pages/rows/1/cgroup", "'/a.slice'");
	EXPECT_JSON("/pages/rows/2/cgroup", "'/a.slice/b'");
}

CASE(only_cross_node_frees_name_the_freer)
{
	uint64_t frame = DESCRIBE(m, FRAME_GET, STR(NAME, "release"));
	uint64_t owner = DESCRIBE(m, OWNER_GET, U32(PID, 7), STR(NAME, "cat"));

	ROW(m, FREE, .count = 2, .other = 1, .frame = frame, .owner = owner);
	ROW(m, FREE, .count = 1, .other = 0, .frame = frame, .owner = owner);

	machine_json(m, "--by free_site,free_stack,free_process");
	EXPECT_JSON("/pages/rows/0/free_site", "'release'");
	EXPECT_JSON("/pages/rows/0/free_stack", "['release']");
	EXPECT_JSON("/pages/rows/0/free_pid", "7");
	EXPECT_JSON("/pages/rows/1/free_site", "null");
	EXPECT_JSON("/pages/rows/1/free_stack", "null");
	EXPECT_JSON("/pages/rows/1/free_comm", "null");
}

/* Counts are powers of two, so a sum tells which rows are in it. */
static void add_eight_combinations(struct machine *m)
{
	uint64_t origin = DESCRIBE(m, ORIGIN_GET,
				   U32(REASON, MEMNODE_REASON_ACCIDENT));

	for (uint32_t i = 0; i < 8; i++) {
		ROW(m, ALLOC, .alloc = i >> 2, .home = i >> 1 & 1,
		    .count = 1 << i, .origin = origin);
		ROW(m, FREE, .alloc = i >> 2, .home = i >> 1 & 1,
		    .other = i & 1, .count = 1 << i, .origin = origin);
	}
}

static int sum_of_rows(struct machine *m, const char *flags)
{
	char pointer[32];
	int sum = 0;

	machine_json(m, flags);
	for (int i = 0; i < 8; i++) {
		snprintf(pointer, sizeof(pointer), "/pages/rows/%d/count", i);
		sum += atoi(json_at(m, pointer));
	}
	return sum;
}

CASE(node_filters_hold_together)
{
	add_eight_combinations(m);
	EXPECT_EQ(0xff, sum_of_rows(m, ""));
	EXPECT_EQ(0x5a, sum_of_rows(m, "--cross-node"));
	EXPECT_EQ(0x3c, sum_of_rows(m, "--remote"));
	EXPECT_EQ(0x18, sum_of_rows(m, "--remote --cross-node"));
	EXPECT_EQ(0x7f, sum_of_rows(m, "--node 0"));
	EXPECT_EQ(0xfe, sum_of_rows(m, "--node 1"));
	EXPECT_EQ(0xc0, sum_of_rows(m, "--top 2"));
	EXPECT_JSON("/pages/rows_omitted", "6");
}

CASE(the_summary_ignores_cross_node)
{
	add_eight_combinations(m);
	machine_json(m, "--cross-node --top 1");
	EXPECT_JSON("/pages/summary/allocated/count", "255");
	EXPECT_JSON("/pages/summary/allocated/matrix/1",
		    "{'alloc_node':0,'home':1,'count':12}");
	EXPECT_JSON("/pages/summary/freed/matrix/2",
		    "{'alloc_node':1,'free_node':0,'count':80}");
	EXPECT_JSON("/pages/summary/cross_node", "{'count':90,'bytes':368640}");
	EXPECT_JSON(
		"/pages/summary/remote/reasons",
		"{'requested':0,'no_local_memory':0,'accident':60,'unknown':0}");
}

CASE(only_remote_rows_have_a_reason)
{
	uint64_t requested = DESCRIBE(m, ORIGIN_GET,
				      U32(REASON, MEMNODE_REASON_REQUESTED));

	ROW(m, LIVE, .count = 3, .home = 1, .origin = requested);
	/* These two have migrated since. */
	ROW(m, LIVE, .count = 2, .home = 0, .origin = requested);
	ROW(m, LIVE, .count = 1, .home = 1, .origin = machine_site(m, "f"));

	machine_json(m, "--by reason");
	EXPECT_JSON("/pages/rows/0/reason", "'requested'");
	EXPECT_JSON("/pages/rows/1/reason", "null");
	EXPECT_JSON("/pages/rows/2/reason", "'unknown'");
}

CASE(an_overflow_row_passes_name_filters)
{
	ROW(m, LIVE, .count = 5, .origin = machine_site(m, "wanted"));
	ROW(m, LIVE, .count = 4, .origin = machine_site(m, "other"));
	machine_json(m, "--site x,want*");
	EXPECT_JSON("/pages/summary/live/count", "5");
	EXPECT_JSON("/warnings", "[]");

	ROW(m, LIVE, .count = 3, .flags = MEMNODE_ROW_F_OVERFLOW);
	machine_json(m, "--site want*");
	EXPECT_JSON(
		"/pages/rows/1",
		"{'home':0,'alloc_node':0,'free_node':null,'count':3,'bytes':12288,'site':null,'module':null,'overflow':true}");
	EXPECT_TEXT("may not match the filters");
	EXPECT_TEXT("parameters/rows;");

	m->facts.scoped = true;
	machine_json(m, "--top 0");
	EXPECT_TEXT("parameters/scope_rows;");
}

CASE(missed_has_every_cause)
{
	REPLY(m, WINDOW, U64(TIME, 7000000000), U64(MARK, 1),
	      MISSED("cosmic_ray", 2), MISSED("no_row", 1));
	machine_json(m, "");
	EXPECT_JSON(
		"/pages/missed",
		"{'unknown_free':0,'overwritten':0,'table_full':0,'no_row':1,'out_of_range':0,'no_state':0,'hook_missed':0,'passed_over':0,'cosmic_ray':2}");
	EXPECT_JSON("/slab/missed/unseen_alloc", "0");
	EXPECT_JSON("/slab/missed/no_row", "0");
	EXPECT_JSON("/slab/missed/out_of_range", "absent");
	EXPECT_TEXT("parameters/rows;");
}

static uint64_t cache_origin(struct machine *m, uint32_t flags)
{
	uint64_t cache = DESCRIBE(m, CACHE_GET, STR(NAME, "dentry"));

	return DESCRIBE(m, ORIGIN_GET, U64(CACHE, cache), U32(FLAGS, flags));
}

CASE(slab_is_counted_apart_from_pages)
{
	uint64_t foreign = cache_origin(m,
					MEMNODE_ORIGIN_F_FOREIGN_PREDECESSOR);

	ROW(m, LIVE, .count = 1);
	ROW(m, LIVE, SLAB, .count = 7, .origin = cache_origin(m, 0));
	ROW(m, LIVE, SLAB, .count = 3, .origin = foreign,
	    .flags = MEMNODE_ROW_F_ESTIMATED);

	machine_json(m, "");
	EXPECT_JSON("/pages/summary/live", "{'count':1,'bytes':4096}");
	EXPECT_JSON(
		"/slab/rows",
		"[{'home':0,'alloc_node':0,'free_node':null,'count':10,'bytes':640,'bytes_requested':480,'foreign_predecessors':3,'cache':'dentry','merged_with':null,'site':null,'module':null,'estimated':true}]");
	EXPECT_TEXT("parameters/object_mb;");

	machine_json(m, "--cache dent*");
	EXPECT_JSON("/pages", "absent");
	EXPECT_JSON("/slab/rows/0/count", "10");
	machine_json(m, "--cache inode");
	EXPECT_JSON("/slab/rows", "[]");
}

CASE(the_ceiling_is_no_full_table)
{
	ROW(m, LIVE, SLAB, .count = 24, .origin = cache_origin(m, 0),
	    .flags = MEMNODE_ROW_F_ESTIMATED | MEMNODE_ROW_F_SAMPLED);

	machine_json(m, "");
	EXPECT_JSON("/slab/rows/0/estimated", "true");
	EXPECT_JSON("/warnings", "[]");
}

static uint64_t weighted_origin(struct machine *m, uint64_t parent,
				uint32_t weight)
{
	const uint64_t frame =
		parent ? DESCRIBE(m, FRAME_GET, STR(NAME, "fault"),
				  U64(PARENT, parent)) :
			 DESCRIBE(m, FRAME_GET, STR(NAME, "fault"));

	return DESCRIBE(m, ORIGIN_GET, U64(FRAME, frame), U32(WEIGHT, weight));
}

CASE(weights_of_pages_count_only_by_stack)
{
	const uint64_t caller = DESCRIBE(m, FRAME_GET, STR(NAME, "caller"));

	ROW(m, LIVE, .count = 2, .origin = weighted_origin(m, caller, 24));
	ROW(m, LIVE, .count = 45, .origin = weighted_origin(m, 0, 0));

	machine_json(m, "--pages --by site");
	EXPECT_JSON("/pages/rows/0/count", "47");
	EXPECT_JSON("/pages/rows/0/estimated", "absent");
	machine_json(m, "--pages --by stack");
	EXPECT_JSON("/pages/summary/live/count", "47");
	EXPECT_JSON("/pages/rows/0/count", "48");
	EXPECT_JSON("/pages/rows/0/estimated", "true");
	EXPECT_JSON("/pages/rows/1", "absent");
}

CASE(labels_keep_rows_apart)
{
	uint64_t refill = cache_origin(m, MEMNODE_ORIGIN_F_POOL_REFILL);

	ROW(m, FREE, SLAB, .count = 4, .flags = MEMNODE_ROW_F_DEFERRED);
	ROW(m, FREE, SLAB, .count = 3, .origin = refill);
	ROW(m, FREE, SLAB, .count = 2, .origin = refill,
	    .flags = MEMNODE_ROW_F_POOL_FLUSH);
	ROW(m, FREE, SLAB, .count = 1);

	machine_json(m, "--by context");
	EXPECT_JSON("/slab/rows/0/deferred", "true");
	EXPECT_JSON("/slab/rows/1/pool", "'refill'");
	EXPECT_JSON("/slab/rows/2/pool", "'flush'");
	EXPECT_JSON("/slab/rows/3/deferred", "absent");
	EXPECT_JSON("/slab/rows/3/pool", "absent");
}

CASE(moves_are_not_frees)
{
	ROW(m, MOVE, .alloc = 0, .other = 1, .count = 2,
	    .origin = task(m, 42, 0));
	ROW(m, MOVE, .alloc = 1, .other = 1, .count = 3,
	    .origin = task(m, 43, 0));

	machine_json(m, "--by process --cross-node");
	EXPECT_JSON(
		"/pages/moves",
		"[{'from':0,'to':1,'count':5,'bytes':20480,'pid':42,'comm':'cat','start_time':0.000000000}]");
	EXPECT_JSON("/pages/rows", "[]");
	EXPECT_JSON("/pages/summary/cross_node/count", "0");
	EXPECT_JSON("/slab/moves", "absent");
}

CASE(moves_of_older_pages_have_no_owner)
{
	ASSERT_TRUE(REPLY(m, ROW_GET, U64(ID, 1), U32(KIND, MEMNODE_ROW_MOVE),
			  U32(TRACKER, 0), U32(HOME, 1), U32(TO_NODE, 0),
			  U64(COUNT, 1), U64(BYTES, 4096)));

	machine_json(m, "--by reason --node 1");
	EXPECT_JSON(
		"/pages/moves",
		"[{'from':1,'to':0,'count':1,'bytes':4096,'reason':null,'untracked':true}]");
	machine_text(m, "--pages", 80);
	EXPECT_TEXT(
		"FROM TO NOTE SITE 1 4.0 KiB 100% 1 0 b - b before tracking");
}

CASE(what_was_not_measured_is_null)
{
	m->facts.unavailable[MEMNODE_TRACKER_SLAB] = "why";
	machine_json(m, "");
	EXPECT_JSON(
		"/slab",
		"{'rows':null,'summary':null,'missed':null,'unavailable':'why'}");
}

/* Anything quadratic would run into the harness's time limit. */
CASE(many_rows_take_linear_time)
{
	const uint32_t count = 100000;
	struct baseline baseline = {};

	for (uint32_t tid = 1; tid <= count; tid++)
		ROW(m, FREE, .count = tid, .origin = task(m, tid, 0));
	snapshot_subtract(&m->snapshot, &baseline);
	baseline_free(&baseline);

	machine_json(m, "--by thread,process --top 1");
	EXPECT_EQ(count, atol(json_at(m, "/pages/rows/0/tid")));
	EXPECT_EQ(count - 1, atol(json_at(m, "/pages/rows_omitted")));
}

TEST_HARNESS_MAIN
