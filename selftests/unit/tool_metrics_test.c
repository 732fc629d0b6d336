// SPDX-License-Identifier: GPL-2.0
/* The exported metrics: their values, their bounds, and that none falls. */
#include "tool/harness.h"
#include "util/alloc.h"
#include "output/prometheus.h"

#define MINUTE (60 * NSEC_PER_SEC)
#define CROSSING .other = 1

#define METRICS(names)                                                   \
	struct metrics metrics = { .trackers = TRACK_ALL,                \
				   .dimensions = BIT(NR_DIMENSIONS) - 1, \
				   .top = (names),                       \
				   .has_reasons = true }

#define EXPECT_SERIES(line) EXPECT_TEXT(" memnode_" line " ")
#define EXPECT_NO(words) EXPECT_FALSE(text_has(m, words))

static uint64_t owner_in(struct machine *m, const char *name, uint32_t flags)
{
	uint64_t root = DESCRIBE(m, CGROUP_GET, STR(NAME, ""));
	uint64_t cgroup = DESCRIBE(m, CGROUP_GET, STR(NAME, name),
				   U64(PARENT, root));

	return DESCRIBE(m, OWNER_GET, U64(CGROUP, cgroup), U32(FLAGS, flags));
}

static uint64_t origin_in(struct machine *m, const char *name)
{
	uint64_t owner = owner_in(m, name, 0);

	return DESCRIBE(m, ORIGIN_GET, U64(OWNER, owner));
}

static void cross(struct machine *m, const char *cgroup, uint64_t count)
{
	ROW(m, FREE, CROSSING, .count = count, .origin = origin_in(m, cgroup));
}

/* Hands the rows so far to @add, forgets their names, and prints. */
static void deliver(struct machine *m, struct metrics *metrics, uint64_t length,
		    void (*add)(struct metrics *, const struct snapshot *))
{
	struct snapshot *snapshot = &m->snapshot;
	struct topology topology = snapshot->topology;
	FILE *stream;
	size_t size;

	snapshot->end = snapshot->start + length;
	row_table_move(&m->accesses, snapshot);
	snapshot_resolve(snapshot, &m->names);
	add(metrics, snapshot);
	metrics_set_state(metrics, snapshot, &m->facts);

	snapshot->topology = (struct topology){};
	snapshot_free(snapshot);
	snapshot->topology = topology;
	names_free(&m->names);

	free(m->output);
	stream = open_memstream(&m->output, &size);
	prometheus_write(stream, metrics, &(struct status){ .version = "1" },
			 NULL);
	fclose(stream);
}

static void window(struct machine *m, struct metrics *metrics)
{
	deliver(m, metrics, MINUTE, metrics_add_window);
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

CASE(each_row_counts_by_node_and_by_name)
{
	uint64_t owner = owner_in(m, "web", 0);
	uint64_t frame = DESCRIBE(m, FRAME_GET, STR(NAME, "f"),
				  STR(MODULE, "nic"));
	uint64_t cache = DESCRIBE(m, CACHE_GET, STR(NAME, "dentry"));
	uint64_t page = DESCRIBE(m, ORIGIN_GET, U64(OWNER, owner),
				 U64(FRAME, frame),
				 U32(REASON, MEMNODE_REASON_ACCIDENT));
	uint64_t object = DESCRIBE(m, ORIGIN_GET, U64(CACHE, cache));
	METRICS(10);

	ROW(m, ALLOC, .home = 1, .count = 100, .origin = page);
	ROW(m, FREE, .home = 1, CROSSING, .count = 30, .origin = page);
	ROW(m, FREE, .home = 1, .count = 20, .origin = page);
	ROW(m, FREE, CROSSING, .count = 4, .flags = MEMNODE_ROW_F_OVERFLOW);
	ROW(m, LIVE, .home = 1, .count = 50, .origin = page);
	ROW(m, MOVE, .home = 1, .count = 6, .origin = page);
	ROW(m, FREE, SLAB, CROSSING, .count = 7, .origin = object);
	ROW(m, LIVE, SLAB, .count = 2, .origin = object,
	    .flags = MEMNODE_ROW_F_ESTIMATED);
	SAMPLES(m, 9, 1, U32(HOME, 0), U64(OWNER, owner));
	SAMPLES(m, 5, 1, U32(FLAGS, MEMNODE_ACCESS_F_ADDRESS_LOST));
	window(m, &metrics);

	/* clang-format off */
	EXPECT_SERIES("pages_allocated_total{alloc_node=\"0\",home=\"1\",remote=\"true\"} 100");
	EXPECT_SERIES("pages_freed_total{alloc_node=\"0\",free_node=\"1\",cross_node=\"true\"} 34");
	EXPECT_SERIES("pages_freed_total{alloc_node=\"0\",free_node=\"0\",cross_node=\"false\"} 20");
	EXPECT_SERIES("pages_freed_total{alloc_node=\"1\",free_node=\"0\",cross_node=\"true\"} 0");
	EXPECT_SERIES("pages_moved_total{from=\"1\",to=\"0\"} 6");
	EXPECT_SERIES("pages_remote_total{reason=\"accident\"} 100");
	EXPECT_SERIES("cgroup_pages_freed_total{cgroup=\"/web\",cross_node=\"true\"} 30");
	EXPECT_SERIES("cgroup_pages_live_bytes{cgroup=\"/web\",remote=\"true\"} 204800");
	EXPECT_SERIES("cgroup_pages_moved_total{cgroup=\"/web\"} 6");
	EXPECT_SERIES("cgroup_access_samples_total{cgroup=\"/web\",remote=\"true\"} 9");
	EXPECT_SERIES("site_pages_freed_total{site=\"f\",module=\"nic\",cross_node=\"false\"} 20");
	EXPECT_SERIES("cache_slab_freed_total{cache=\"dentry\",cross_node=\"true\"} 7");
	EXPECT_SERIES("cache_slab_live_bytes{cache=\"dentry\",remote=\"false\"} 128");
	/* clang-format on */
	EXPECT_SERIES("slab_estimated 1");
	EXPECT_NO("memnode_cgroup_slab");
	EXPECT_EQ(4U, occurrences(m->output, "\nmemnode_access_samples"));
	metrics_free(&metrics);
}

CASE(what_alerts_watch_leaves_out_the_innocent)
{
	const uint32_t unmapped = MEMNODE_ROW_F_TEARDOWN |
				  MEMNODE_ROW_F_UNMAPPED;
	const uint32_t innocent[] = {
		MEMNODE_ROW_F_TEARDOWN, MEMNODE_ROW_F_RECLAIMED,
		MEMNODE_ROW_F_DEFERRED, MEMNODE_ROW_F_POOL_FLUSH,
		MEMNODE_ROW_F_OBSERVER,
	};
	uint64_t owner = owner_in(m, "web", 0);
	uint64_t web = DESCRIBE(m, ORIGIN_GET, U64(OWNER, owner));
	uint64_t bound = DESCRIBE(m, ORIGIN_GET,
				  U32(REASON, MEMNODE_REASON_REQUESTED));
	METRICS(10);

	machine_add_node(m, 2, "", 1 << 30);
	machine_add_node(m, 3, "4", 0);
	ROW(m, FREE, CROSSING, .count = 1, .origin = web);
	ROW(m, FREE, CROSSING, .count = 2, .origin = web, .flags = unmapped);
	ROW(m, FREE, CROSSING, .home = 1, .count = 100, .origin = web);
	for (size_t i = 0; i < ARRAY_SIZE(innocent); i++)
		ROW(m, FREE, CROSSING, .count = 100, .origin = web,
		    .flags = innocent[i]);
	for (uint32_t cause = MEMNODE_MOVE_OTHER; cause < NR_MOVE_CAUSES;
	     cause++) {
		ROW(m, MOVE, .other = 1, .count = 10);
		m->snapshot.rows[m->snapshot.nr_rows - 1].move_cause = cause;
	}
	SAMPLES(m, 9, 1, U32(HOME, 0), U64(OWNER, owner));
	SAMPLES(m, 100, 1, U32(HOME, 0), U64(OWNER, owner), U64(ORIGIN, bound));
	SAMPLES(m, 100, 1, U32(HOME, 2), U64(OWNER, owner));
	SAMPLES(m, 100, 3, U32(HOME, 0), U64(OWNER, owner));
	SAMPLES(m, 100, 1, U32(HOME, 0), U64(OWNER, owner),
		U32(FLAGS, MEMNODE_ACCESS_F_OBSERVER));
	window(m, &metrics);

	/* clang-format off */
	EXPECT_SERIES("cgroup_pages_freed_total{cgroup=\"/web\",cross_node=\"true\"} 603");
	EXPECT_SERIES("cgroup_pages_handed_off_total{cgroup=\"/web\"} 3");
	EXPECT_SERIES("pages_handed_off_total{alloc_node=\"0\",free_node=\"1\"} 3");
	EXPECT_SERIES("pages_moved_total{from=\"0\",to=\"1\"} 70");
	EXPECT_SERIES("pages_balanced_total{from=\"0\",to=\"1\"} 10");
	EXPECT_SERIES("pages_balanced_total{from=\"1\",to=\"0\"} 0");
	EXPECT_SERIES("cgroup_access_samples_total{cgroup=\"/web\",remote=\"true\"} 409");
	EXPECT_SERIES("cgroup_access_misplaced_total{cgroup=\"/web\"} 9");
	/* clang-format on */
	metrics_free(&metrics);
}

CASE(counters_add_up_and_levels_do_not)
{
	METRICS(10);

	for (uint64_t round = 1; round <= 2; round++) {
		cross(m, "a", 10);
		ROW(m, LIVE, .count = 3 - round, .origin = origin_in(m, "a"));
		REPLY(m, WINDOW, U64(TIME, 1), U64(MARK, 1),
		      NEST(MISSED, U32(TRACKER, 0), STR(NAME, "new_cause"),
			   U64(COUNT, 4)));
		window(m, &metrics);
	}
	EXPECT_TEXT("{cgroup=\"/a\",cross_node=\"true\"} 20 ");
	EXPECT_TEXT("live_bytes{cgroup=\"/a\",remote=\"false\"} 4096 ");
	EXPECT_TEXT("home=\"0\",remote=\"false\"} 4096 ");
	EXPECT_SERIES("missed_total{tracker=\"pages\",cause=\"new_cause\"} 8");
	EXPECT_SERIES("missed_total{tracker=\"slab\",cause=\"table_full\"} 0");

	window(m, &metrics);
	EXPECT_TEXT("{cgroup=\"/a\",cross_node=\"true\"} 20 ");
	EXPECT_NO("} 4096 ");
	EXPECT_SERIES("tracked_seconds_total 180.000");
	metrics_free(&metrics);
}

CASE(what_is_not_measured_has_no_series)
{
	METRICS(10);

	metrics.trackers = TRACK_PAGES;
	metrics.dimensions = BIT(BY_SITE);
	metrics.has_reasons = false;
	machine_add_node(m, 2, "3", 0);
	cross(m, "a", 1);
	ROW(m, ALLOC, SLAB, .count = 1, .origin = machine_site(m, "f"));
	window(m, &metrics);

	EXPECT_SERIES("tracking{tracker=\"slab\"} 0");
	EXPECT_NO("slab_");
	EXPECT_NO("access_");
	EXPECT_NO("cgroup=");
	EXPECT_NO("reason=");
	EXPECT_TEXT("free_node=\"2\"");
	EXPECT_NO("home=\"2\"");
	metrics_free(&metrics);
}

CASE(a_removed_cgroup_is_not_added_to_its_ancestor)
{
	uint64_t owner = owner_in(m, "parent", MEMNODE_OWNER_F_CGROUP_GONE);
	METRICS(10);

	ROW(m, FREE, CROSSING, .count = 500,
	    .origin = DESCRIBE(m, ORIGIN_GET, U64(OWNER, owner)));
	cross(m, "parent", 3);
	deliver(m, &metrics, MINUTE, metrics_add_standing);
	EXPECT_TEXT("{cgroup=\"/parent\",cross_node=\"true\"} 3 ");
	EXPECT_TEXT("free_node=\"1\",cross_node=\"true\"} 503 ");
	metrics_free(&metrics);
}

CASE(crossing_outranks_volume)
{
	METRICS(1);

	ROW(m, FREE, .count = 1000000, .origin = origin_in(m, "local"));
	cross(m, "crossing", 100);
	window(m, &metrics);
	EXPECT_TEXT("/crossing");
	EXPECT_NO("/local");
	EXPECT_SERIES("omitted_names{key=\"cgroup\"} 1");
	metrics_free(&metrics);
}

CASE(a_new_service_displaces_one_with_a_long_past)
{
	METRICS(1);

	/* A year at 100 a minute, which goes on. */
	cross(m, "old", 52560000);
	deliver(m, &metrics, 525600 * MINUTE, metrics_add_standing);
	cross(m, "old", 100);
	cross(m, "new", 5000);
	window(m, &metrics);
	EXPECT_TEXT("{cgroup=\"/new\",cross_node=\"true\"} 5000 ");
	EXPECT_NO("/old");

	for (int minute = 0; minute < 30; minute++) {
		cross(m, "old", 100);
		window(m, &metrics);
	}
	EXPECT_TEXT("{cgroup=\"/old\",cross_node=\"true\"} 52563100 ");
	metrics_free(&metrics);
}

CASE(near_equals_do_not_take_turns)
{
	METRICS(1);

	for (int minute = 0; minute < 10; minute++) {
		cross(m, "a", minute % 2 ? 50 : 150);
		cross(m, "b", minute % 2 ? 200 : 50);
		window(m, &metrics);
		EXPECT_NO("/b");
	}
	metrics_free(&metrics);
}

CASE(series_and_memory_are_bounded)
{
	METRICS(5);

	for (int round = 0; round < 4; round++) {
		for (int i = 0; i < RANK_RESERVE / 2; i++) {
			char *name = xformat("job-%d-%d", round, i);

			cross(m, name, 1);
			free(name);
		}
		cross(m, "steady", 10);
		window(m, &metrics);
		EXPECT_EQ(5U * 9, occurrences(m->output, "{cgroup="));
	}
	EXPECT_EQ(5U + RANK_RESERVE, metrics.ranks[BY_CGROUP].nr_series);
	EXPECT_TEXT("{cgroup=\"/steady\",cross_node=\"true\"} 40 ");
	EXPECT_TEXT("free_node=\"1\",cross_node=\"true\"} 8232 ");
	metrics_free(&metrics);
}

CASE(many_nodes_get_series_only_as_they_count)
{
	METRICS(5);

	for (int id = 2; id < MAX_NODES; id++)
		machine_add_node(m, id, "0", 1);
	ROW(m, FREE, .alloc = 1023, .count = 2);
	window(m, &metrics);
	EXPECT_EQ(1U, occurrences(m->output, "alloc_node="));
	metrics_free(&metrics);
}

CASE(hostile_names_are_text_and_never_two_equal_series)
{
	METRICS(10);

	cross(m, "q\"\\\n\033\xff\xe2\x80\xae\xc3\xa9", 1);
	cross(m, "\033", 2);
	cross(m, "\\x1b", 3);
	window(m, &metrics);
	EXPECT_TEXT(
		"\"/q\\\"\\\\\\\\x0a\\\\x1b\\\\xff\\\\xe2\\\\x80\\\\xae\xc3\xa9\",cross_node=\"true\"} 1 ");
	EXPECT_TEXT("{cgroup=\"/\\\\x1b\",cross_node=\"true\"} 5 ");
	metrics_free(&metrics);
}

CASE(a_node_has_only_the_gauges_that_were_read)
{
	struct placement *placement = xzalloc(1, sizeof(*placement));
	struct node_state *node = array_push(placement->nodes,
					     placement->nr_nodes);
	METRICS(10);

	*node = (struct node_state){
		.id = 1,
		.cpus = "2-3",
		.memory[MEMORY_CACHE] = number_value(0),
		.memory[MEMORY_HUGETLB] = number_value(4000),
		.low_mark = number_value(70),
	};
	*array_push(node->pools, node->nr_pools) = (struct huge_pool){ 1000, 4,
								       3, 0 };
	m->snapshot.placement = placement;
	window(m, &metrics);
	EXPECT_SERIES("node_memory_bytes{node=\"1\",kind=\"cache\"} 0");
	EXPECT_SERIES("node_hugetlb_free_bytes{node=\"1\"} 3000");
	EXPECT_SERIES("node_watermark_bytes{node=\"1\",mark=\"low\"} 70");
	EXPECT_NO("kind=\"free\"");
	EXPECT_NO("node_size_bytes");

	window(m, &metrics);
	EXPECT_NO("memnode_node_");
	metrics_free(&metrics);
}

CASE(the_machines_events_never_fall)
{
	struct value events[NR_VM_EVENTS] = { [VM_OOM_KILLS] =
						      number_value(5) };
	METRICS(10);

	metrics_set_events(&metrics, events);
	events[VM_OOM_KILLS] = number_value(4);
	metrics_set_events(&metrics, events);
	window(m, &metrics);
	EXPECT_SERIES("vm_oom_kills_total 5");
	EXPECT_NO("vm_stalls_total");
	metrics_free(&metrics);
}

#define EXPECT_RAISED(kind, hedged, value)                                 \
	EXPECT_SERIES("finding_raised{kind=\"" kind "\",hedged=\"" #hedged \
		      "\"} " #value)

CASE(a_kind_of_finding_is_raised_clear_or_absent)
{
	uint64_t accident = DESCRIBE(m, ORIGIN_GET,
				     U32(REASON, MEMNODE_REASON_ACCIDENT));
	uint64_t unknown = DESCRIBE(m, ORIGIN_GET,
				    U32(REASON, MEMNODE_REASON_UNKNOWN));
	METRICS(10);

	ROW(m, FREE, CROSSING, .count = 100000);
	ROW(m, ALLOC, .home = 1, .count = 100000, .origin = unknown);
	/* These may have been allocated weeks ago. */
	ROW(m, LIVE, SLAB, .home = 1, .count = 100000, .origin = accident);
	window(m, &metrics);
	EXPECT_RAISED("page_handoff", false, 1);
	EXPECT_RAISED("page_handoff", true, 0);
	EXPECT_RAISED("unexplained_remote", false, 0);
	EXPECT_RAISED("unexplained_remote", true, 1);
	EXPECT_RAISED("slab_reuse", false, 0);
	EXPECT_NO("false_sharing");

	window(m, &metrics);
	EXPECT_RAISED("page_handoff", false, 0);
	metrics_free(&metrics);
}

CASE(memory_that_was_not_read_is_not_called_well_placed)
{
	METRICS(10);

	for (int denied = 0; denied <= 1; denied++) {
		struct placement *placement = xzalloc(1, sizeof(*placement));

		*array_push(placement->processes,
			    placement->nr_processes) = (struct process_state){
			.pid = 1,
			.comm = "db",
			.detailed = true,
			.unavailable = denied ? "permission denied" : NULL
		};
		m->snapshot.placement = placement;
		window(m, &metrics);
		EXPECT_EQ(!denied, text_has(m, "left_behind"));
		EXPECT_RAISED("node_starved", false, 0);
	}
	metrics_free(&metrics);
}

TEST_HARNESS_MAIN
