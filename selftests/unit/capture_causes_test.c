// SPDX-License-Identifier: GPL-2.0
/* Why memory was freed or moved, when, and whose it was: in reports and captures. */
#include "source/capture/wire.h"
#include "capture/tape.h"
#include "analysis/timeline.h"
#include "source/capture/replay.h"
#include "model/row_table.h"
#include "model/snapshot.h"
#include "source/module/hold.h"
#include "tool/harness.h"

#define MS(count) ((count)*NSEC_PER_MSEC)
#define SUMMARY "/pages/summary/"

#define PAGES(m, which, count, ...)                                      \
	DESCRIBE(m, ROW_GET, U32(KIND, MEMNODE_ROW_##which),             \
		 U32(TRACKER, MEMNODE_TRACKER_PAGES), U64(COUNT, count), \
		 U64(BYTES, 4096ULL * (count)), __VA_ARGS__)
#define MOVE(m, count, from, to, cause, ...)                     \
	PAGES(m, MOVE, count, U32(HOME, from), U32(TO_NODE, to), \
	      U32(MOVE_CAUSE, MEMNODE_MOVE_##cause), ##__VA_ARGS__)

static uint64_t process(struct machine *m, const char *comm, uint32_t pid)
{
	uint64_t root = DESCRIBE(m, CGROUP_GET, STR(NAME, ""));
	uint64_t cgroup = DESCRIBE(m, CGROUP_GET, STR(NAME, comm),
				   U64(PARENT, root));

	return DESCRIBE(m, OWNER_GET, U32(PID, pid), STR(NAME, comm),
			U64(CGROUP, cgroup));
}

/* The machine's rows become a capture of one interval. */
static void record(struct machine *m)
{
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	tape_interval(&tape);
	tape_finish(&tape);
}

CASE(frees_are_marked_and_stay_in_the_totals)
{
	static const uint32_t flags[] = {
		MEMNODE_ROW_F_OBSERVER,
		MEMNODE_ROW_F_EVICTED,
		MEMNODE_ROW_F_RECLAIMED,
		0,
		MEMNODE_ROW_F_TEARDOWN,
		MEMNODE_ROW_F_TEARDOWN | MEMNODE_ROW_F_UNMAPPED,
	};
	uint64_t origin = machine_site(m, "f");

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		ROW(m, FREE, .other = 1, .count = i + 1, .origin = origin,
		    .flags = flags[i]);
		EXPECT_EQ(!flags[i],
			  row_is_consumer_free(&m->snapshot.rows[i]));
	}
	record(m);

	RUN("report --pages --json");
	EXPECT_JSON(SUMMARY "cross_node/count", "21");
	EXPECT_JSON("/pages/rows/0/count", "11");
	EXPECT_JSON("/pages/rows/0/teardown", "true");
	EXPECT_JSON(
		"/pages/rows/1",
		"{'home':0,'alloc_node':0,'free_node':1,'count':4,'bytes':16384,'site':'f','module':null}");
	EXPECT_JSON("/pages/rows/2/reclaimed", "true");
	EXPECT_JSON("/pages/rows/3/evicted", "true");
	EXPECT_JSON("/pages/rows/4/observer", "true");

	RUN("report --pages");
	EXPECT_TEXT("0 0 1 t f");
	EXPECT_TEXT("t teardown: freed by exit");
	EXPECT_TEXT("k reclaimed");
	EXPECT_TEXT("v evicted");
	EXPECT_TEXT("m observer");
	RUN("report --pages --csv");
	EXPECT_TEXT(",11,45056,,,teardown,f,");
	EXPECT_TEXT(",2,8192,,,evicted,f,");
	RUN("report --folded --by site");
	EXPECT_TEXT("f;[alloc=0,home=0,free=1,reclaimed] 3");
	EXPECT_TEXT("f;[alloc=0,home=0,free=1,observer] 1");
}

CASE(the_observers_samples_are_marked)
{
	SAMPLES(m, 5, 0, U32(HOME, 1));
	SAMPLES(m, 3, 0, U32(HOME, 1), U32(FLAGS, MEMNODE_ACCESS_F_OBSERVER));
	SAMPLES(m, 1, 0,
		U32(FLAGS,
		    MEMNODE_ACCESS_F_OBSERVER | MEMNODE_ACCESS_F_ADDRESS_LOST));
	record(m);

	RUN("report --access --json");
	EXPECT_JSON("/access/summary/remote/count", "8");
	EXPECT_JSON("/access/rows/0/observer", "absent");
	EXPECT_JSON("/access/rows/1/observer", "true");
	EXPECT_JSON("/access/rows/2/observer", "true");
	RUN("report --access --folded");
	EXPECT_TEXT("[cpu=0,home=1,observer] 3");
}

static void add_moves(struct machine *m)
{
	MOVE(m, 9000, 0, 0, COMPACTION);
	MOVE(m, 512, 1, 1, COLLAPSE);
	MOVE(m, 30, 0, 1, BALANCING);
	MOVE(m, 20, 0, 1, REQUEST);
	PAGES(m, MOVE, 10, U32(HOME, 0), U32(TO_NODE, 1), U32(MOVE_CAUSE, 99));
}

CASE(moves_within_a_node_are_shown_only_by_cause)
{
	add_moves(m);
	ROW(m, LIVE, .count = 1);
	record(m);

	RUN("report --pages --json");
	EXPECT_JSON(SUMMARY "moved/count", "60");
	EXPECT_JSON(SUMMARY "moved_within_node", "null");
	EXPECT_JSON("/pages/moves/0/count", "60");
	EXPECT_JSON("/pages/moves/1", "absent");

	RUN("report --pages --json --by move_cause");
	EXPECT_JSON(SUMMARY "moved/count", "60");
	EXPECT_JSON(SUMMARY "moved_within_node/count", "9512");
	EXPECT_JSON(
		"/pages/moves/0",
		"{'from':0,'to':0,'count':9000,'bytes':36864000,'move_cause':'compaction','untracked':true}");
	EXPECT_JSON("/pages/moves/1/move_cause", "'collapse'");
	EXPECT_JSON("/pages/moves/2/move_cause", "'balancing'");
	EXPECT_JSON("/pages/moves/3/move_cause", "'request'");
	EXPECT_JSON("/pages/moves/4/move_cause", "'other'");
	EXPECT_JSON("/findings", "[]");

	RUN("report --pages --by move_cause");
	EXPECT_TEXT("Moved in a node 9,512");
	EXPECT_TEXT("HOME FREE 1 4.0 KiB");
	EXPECT_TEXT("FROM TO NOTE CAUSE 30 ");
	EXPECT_TEXT("9,000 35.2 MiB 94.0% 0 0 b compaction");
	RUN("report --pages --csv --by move_cause");
	EXPECT_TEXT("moves,1,,,,1,512,2097152,,,untracked,collapse");
}

CASE(moves_within_a_node_are_in_no_metric)
{
	static struct timeline timeline;

	add_moves(m);
	timeline_add(&timeline, &m->snapshot, &(struct query){});
	EXPECT_EQ(0, timeline.steps[0].counts[PAGES_MOVED][false]);
	EXPECT_EQ(60, timeline.steps[0].counts[PAGES_MOVED][true]);
}

/* The first release passes over kinds of record that it does not know. */
CASE(moves_within_a_node_are_no_rows_to_an_older_reader)
{
	size_t counts[NR_RECORD_KINDS] = {};
	struct buffer records = {};
	struct wire_field field;
	struct error error;
	uint32_t kind;
	FILE *stream;

	add_moves(m);
	record(m);
	stream = fopen("memnode.data", "r");
	ASSERT_EQ(0, chunk_read_file_header(stream, "it", &error));
	while (chunk_read(stream, &kind, &records) == CHUNK_WHOLE) {
		struct span rest = { records.bytes, records.size };

		while (rest.size && wire_take_field(&rest, &field))
			counts[field.tag]++;
	}
	EXPECT_EQ(3, counts[RECORD_ROW]);
	EXPECT_EQ(2, counts[RECORD_LOCAL_MOVE]);
	buffer_free(&records);
	fclose(stream);
}

CASE(older_pages_move_under_the_name_of_their_process)
{
	uint64_t server = process(m, "server", 7),
		 loader = process(m, "loader", 8);
	uint64_t loaded = DESCRIBE(m, ORIGIN_GET, U64(OWNER, loader));

	MOVE(m, 100, 1, 0, REQUEST, U64(OWNER, server));
	MOVE(m, 40, 0, 1, DEMOTION, U64(OWNER, server), U64(ORIGIN, loaded),
	     U32(ALLOC_NODE, 0));
	MOVE(m, 3, 1, 0, REQUEST, U64(OWNER, process(m, "other", 9)));
	record(m);

	RUN("report --pages --json --by process,cgroup -p 7");
	EXPECT_JSON(SUMMARY "moved/count", "140");
	EXPECT_JSON("/pages/moves/0/comm", "'server'");
	EXPECT_JSON("/pages/moves/0/cgroup", "'/server'");
	EXPECT_JSON("/pages/moves/1/pid", "7");
	EXPECT_JSON("/pages/moves/1/untracked", "absent");
	RUN("report --pages --json -G other");
	EXPECT_JSON(SUMMARY "moved/count", "3");
	RUN("report --pages --json -p 8");
	EXPECT_JSON(SUMMARY "moved/count", "40");
}

CASE(a_detached_move_keeps_its_process)
{
	struct copies copies = {};

	MOVE(m, 1, 1, 0, REQUEST, U64(OWNER, process(m, "server", 7)));
	snapshot_resolve(&m->snapshot, &m->names);
	snapshot_copy_names(&m->snapshot, &copies);
	names_prune(&m->names);
	EXPECT_STREQ("/server", row_owner(m->snapshot.rows)->cgroup->path);
	copies_free(&copies);
}

CASE(a_backlog_keeps_moves_apart)
{
	uint64_t origin = machine_site(m, "f");
	const struct key_list no_keys = {};
	struct row_table backlog = { .by = &no_keys };

	ROW(m, ALLOC, .home = 1, .count = 50, .origin = origin);
	MOVE(m, 20, 1, 0, REQUEST, U64(ORIGIN, origin), U32(ALLOC_NODE, 0));
	MOVE(m, 7, 1, 0, REQUEST, U64(OWNER, process(m, "server", 7)));
	MOVE(m, 3, 1, 0, BALANCING, U64(OWNER, process(m, "other", 9)));
	row_table_add_events(&backlog, &m->snapshot);
	m->snapshot.nr_rows = 0;
	row_table_keep_names(&backlog);
	names_prune(&m->names);
	row_table_move(&backlog, &m->snapshot);

	machine_json(m, "--pages --by process,move_cause");
	EXPECT_JSON(SUMMARY "allocated/count", "50");
	EXPECT_JSON(SUMMARY "moved/count", "30");
	EXPECT_JSON("/pages/moves/1/comm", "'server'");
	EXPECT_JSON("/pages/moves/2/move_cause", "'balancing'");
}

/* Moves of the hold's own pages may explain a level; those of others cannot. */
CASE(only_a_holds_own_moves_join_its_live_rows)
{
	uint64_t origin = machine_site(m, "f");
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	ROW(m, LIVE, .count = 100, .origin = origin);
	tape_hold(&tape);
	tape_interval(&tape);
	MOVE(m, 60, 0, 0, COMPACTION, U64(ORIGIN, origin), U32(ALLOC_NODE, 0));
	MOVE(m, 5, 1, 0, REQUEST, U64(ORIGIN, origin), U32(ALLOC_NODE, 0));
	tape_interval(&tape);
	tape_interval(&tape);
	tape_finish(&tape);

	RUN("report --pages --json --time 7,");
	EXPECT_JSON(SUMMARY "live/count", "5");
}

static void add_series(struct machine *m, uint64_t first, uint64_t last)
{
	PAGES(m, FREE, 1, U32(HOME, 0), U32(ALLOC_NODE, 0), U32(FREE_NODE, 1),
	      U64(FIRST_TIME, first), U64(LAST_TIME, last));
	SAMPLES(m, 2, 0, U32(HOME, 0), U32(ALLOC_NODE, 1),
		U64(FIRST_TIME, first), U64(LAST_TIME, last));
}

/* Reads all of a capture. Returns its source, or NULL if that fails. */
static struct source *replay(const char *path, struct window *window)
{
	static struct query query;
	const struct replay_request request = { path, .query = &query };
	struct error error;
	struct source *source = replay_open(&request, &error);

	return source && !sources_read(source, window, &error) ? source : NULL;
}

CASE(times_and_the_allocating_node_outlive_a_capture)
{
	struct window window = {};
	struct source *source;
	const struct row *rows;
	struct tape tape;

	/* The intervals end at 7, 9 and 11 seconds. */
	tape_start(&tape, m, "memnode.data");
	add_series(m, MS(5100) + 1, MS(5200));
	tape_interval(&tape);
	add_series(m, MS(8000), MS(8500));
	tape_interval(&tape);
	add_series(m, MS(9400), MS(11004));
	tape_interval(&tape);
	tape_finish(&tape);

	source = replay("memnode.data", &window);
	ASSERT_TRUE(source);
	ASSERT_EQ(2, window.snapshot.nr_rows);
	rows = window.snapshot.rows;
	/* As in the module, the pause has begun a new series of frees. */
	EXPECT_EQ(3, rows[0].amount.count);
	EXPECT_EQ(MS(8000), rows[0].first_time);
	EXPECT_EQ(MS(11000), rows[0].last_time);
	EXPECT_EQ(MS(5100), rows[1].first_time);
	EXPECT_EQ(MS(11000), rows[1].last_time);
	EXPECT_EQ(1, rows[1].access->alloc_node);
	window_free(&window);
	sources_close(source);
}

CASE(an_older_capture_has_no_times_or_causes)
{
	struct window window = {};
	struct source *source;

	source = replay(FIXTURES "/version-1.data", &window);
	ASSERT_TRUE(source);
	for (size_t i = 0; i < window.snapshot.nr_rows; i++) {
		const struct row *row = &window.snapshot.rows[i];

		ASSERT_TRUE(!row->first_time && !row->last_time &&
			    !row->mapper);
		ASSERT_TRUE(!row->access || row->access->alloc_node == NO_NODE);
	}
	window_free(&window);
	sources_close(source);
	EXPECT_REFUSAL(1,
		       "report --by move_cause -i " FIXTURES "/version-1.data",
		       "recorded without move_cause");
}

CASE(a_key_that_start_lacks_is_said_to_be_uncollected)
{
	const struct scope system = { .kind = SCOPE_SYSTEM };
	struct hold hold = { TRACK_ALL,
			     MEMNODE_KEY_SITE | MEMNODE_KEY_USER_SITE |
				     MEMNODE_KEY_GFP | MEMNODE_KEY_ORDER,
			     .scope = &system };
	uint64_t frame = DESCRIBE(m, FRAME_GET, STR(NAME, "f"));
	uint64_t old = DESCRIBE(m, ORIGIN_GET, U64(FRAME, frame));
	uint64_t reused = DESCRIBE(m, ORIGIN_GET, U32(ORDER, 0));
	uint64_t own = machine_site(m, "f");

	m->status.standing = (struct standing){ .present = true,
						.trackers = TRACK_PAGES,
						.keys = MEMNODE_KEY_SITE };
	hold.first_id = own;
	hold_plan_borrowing(&hold, &m->status);
	SAMPLES(m, 9, 0, U32(HOME, 1), U64(ORIGIN, old));
	SAMPLES(m, 4, 0, U32(HOME, 1), U64(ORIGIN, own));
	MOVE(m, 5, 1, 0, REQUEST, U64(ORIGIN, old), U32(ALLOC_NODE, 0));
	MOVE(m, 2, 1, 0, REQUEST, U64(ORIGIN, reused), U32(ALLOC_NODE, 0));
	ROW(m, ALLOC, .count = 2, .origin = reused);
	ROW(m, LIVE, .count = 1, .origin = old);
	for (size_t i = 0; i < m->snapshot.nr_rows; i++)
		hold_mark_uncollected(&hold, m->snapshot.rows[i].origin);
	record(m);

	RUN("report --json --by user_site,gfp");
	EXPECT_JSON("/access/rows/0/uncollected", "true");
	EXPECT_JSON("/access/rows/0/untracked", "absent");
	EXPECT_JSON("/access/rows/1/uncollected", "absent");
	EXPECT_JSON("/pages/moves/0/gfp", "null");
	EXPECT_JSON("/pages/moves/0/uncollected", "true");
	EXPECT_JSON("/pages/rows/0/uncollected", "absent");
	RUN("report --pages --json --by order");
	EXPECT_JSON("/pages/moves/0/order", "null");
	EXPECT_JSON("/pages/moves/1/order", "0");
	RUN("report --access --by user_site");
	EXPECT_TEXT("0 1 n not collected");

	RUN("report --json --by site");
	EXPECT_JSON(
		"/access/rows/0",
		"{'home':1,'cpu_node':0,'count':13,'site':'f','module':null}");
}

TEST_HARNESS_MAIN
