// SPDX-License-Identifier: GPL-2.0
/* diff: shares, rates, matching across boots, and the gate. */
#include "capture/tape.h"
#include "tool/harness.h"

struct load {
	uint64_t seconds;
	uint64_t crossed, steady; /* pages freed */
	uint64_t remote, local; /* objects allocated */
	uint64_t sampled, near; /* remote and local samples */
	uint64_t
		spread; /* as many remote samples as local ones, to one array */
	uint32_t flags; /* of the crossed, remote and sampled */
	uint64_t reclaimed; /* pages, locally */
};

/* As after a reboot, no id, pid or start time is the same twice. */
static void record(struct machine *m, const char *file, struct load load)
{
	uint64_t owner = DESCRIBE(m, OWNER_GET, U32(PID, m->last_id),
				  U64(TIME, m->last_id), STR(NAME, HOSTILE));
	uint64_t frame = DESCRIBE(m, FRAME_GET, STR(NAME, "pipe_write"));
	uint64_t pipe = DESCRIBE(m, ORIGIN_GET, U64(FRAME, frame),
				 U64(OWNER, owner));
	struct tape tape;

	m->snapshot.end = m->snapshot.start + load.seconds * NSEC_PER_SEC;
	tape_start(&tape, m, file);
	if (load.crossed)
		ROW(m, FREE, .other = 1, .count = load.crossed, .origin = pipe,
		    .flags = load.flags);
	if (load.remote)
		ROW(m, ALLOC, SLAB, .home = 1, .count = load.remote,
		    .flags = load.flags);
	if (load.local)
		ROW(m, ALLOC, SLAB, .count = load.local);
	if (load.reclaimed)
		ROW(m, FREE, .count = load.reclaimed,
		    .flags = MEMNODE_ROW_F_RECLAIMED);
	if (load.steady)
		ROW(m, FREE, .count = load.steady,
		    .origin = machine_site(m, "steady"));
	if (load.sampled)
		SAMPLES(m, load.sampled, 0, U32(HOME, 1),
			U32(FLAGS, load.flags & MEMNODE_ROW_F_OBSERVER ?
					   MEMNODE_ACCESS_F_OBSERVER :
					   0));
	if (load.near)
		SAMPLES(m, load.near, 1, U32(HOME, 1));
	for (uint32_t home = 0; load.spread && home < 2; home++)
		SAMPLES(m, load.spread, 0, U32(HOME, home));
	tape_interval(&tape);
	tape_finish(&tape);
}

#define RECORD(file, ...) record(m, file, (struct load){ __VA_ARGS__ })

CASE(rates_stand_side_by_side_with_the_largest_change_first)
{
	RECORD("old", .seconds = 2, .crossed = 2000, .steady = 90000);
	RECORD("new", .seconds = 4, .crossed = 400, .steady = 180400);

	RUN("diff old new --pages");
	EXPECT_STREQ(
		"Old: old, 2.00 seconds of the test, on db1, Linux 6.12.0\n"
		"New: new, 4.00 seconds of the test, on db1, Linux 6.12.0\n"
		"\n"
		"Pages\n"
		"   OLD   NEW  CHANGE  SHARE\n"
		"     -     -      0%  Remote allocations\n"
		"  2.2%  0.2%  -89.8%  Cross-node frees\n"
		"  2.2%  0.2%  -89.8%  Cross-node frees by a consumer\n"
		"\n"
		"   OLD/s   NEW/s  CHANGE  TOTAL\n"
		"       0       0      0%  Allocations\n"
		"       0       0      0%  Remote allocations\n"
		"  46,000  45,200   -1.7%  Frees\n"
		"   1,000     100  -90.0%  Cross-node frees\n"
		"       0       0      0%  Moves\n"
		"\n"
		"   OLD/s   NEW/s  CHANGE  ALLOC  HOME  FREE  SITE\n"
		"   1,000     100  -90.0%      0     0     1  pipe_write\n"
		"  45,000  45,100   +0.2%      0     0     0  steady\n",
		m->output);
}

CASE(processes_are_matched_by_name)
{
	RECORD("old", .seconds = 1, .crossed = 10);
	RECORD("new", .seconds = 2, .crossed = 10);

	RUN("diff --json --by process old new");
	EXPECT_JSON("/pages/rows/0/old", "{'count':10,'rate':10}");
	EXPECT_JSON("/pages/rows/0/new", "{'count':10,'rate':5}");
	EXPECT_JSON("/pages/rows/0/change", "-50");
	EXPECT_JSON("/pages/rows/0/pid", "absent");
	EXPECT_JSON("/pages/rows/1", "absent");
	EXPECT_JSON("/tripped", "null");
	RUN("diff --csv --by process old new");
	EXPECT_TEXT("new_handoff_share pages,0,0,1,,,10,10,10,5,-50,,\"'=q");
	RUN("diff --by process,stack old new");
	EXPECT_FALSE(strchr(m->output, '\033'));
	EXPECT_REFUSAL(2, "diff --by thread old new", "the key thread");
	EXPECT_REFUSAL(2, "diff old", "two captures");
	EXPECT_REFUSAL(1, "diff old absent", "there is no file absent");
}

#define EXPECT_TRIP(line) EXPECT_EQ(3, run_line(m, line))

CASE(the_gate_trips_only_above_its_limit)
{
	RECORD("old", .seconds = 3, .crossed = 10000, .steady = 90000);
	RECORD("new", .seconds = 3, .crossed = 11000, .steady = 89000);

	RUN("diff old new");
	RUN("diff old new --fail-above 10");
	RUN("diff new old --fail-above 0");
	RUN("diff old new --fail-above 0 --remote");
	EXPECT_TRIP("diff old new --fail-above 9.99% --json --top 0");
	EXPECT_JSON("/tripped", "true");
	EXPECT_JSON("/pages/summary/cross_node/tripped", "true");
	EXPECT_JSON(
		"/pages/shares/handoff",
		"{'old':{'count':10000,'total':100000,'share':10},'new':{'count':11000,'total':100000,'share':11},'change':10,'trend':'grew','tripped':true}");
	EXPECT_STREQ(
		"memnodectl: Cross-node frees by a consumer grew from 10.0% to 11.0% of pages (+10.0%), beyond --fail-above 9.99\n",
		complaints());
	EXPECT_REFUSAL(2, "diff old new --fail-above -1", "a percentage");
}

CASE(speed_neither_trips_the_gate_nor_hides_from_it)
{
	RECORD("old", .seconds = 9, .crossed = 5000, .steady = 5000,
	       .remote = 2000, .local = 6000, .sampled = 100, .near = 900);
	RECORD("fast", .seconds = 1, .crossed = 15000, .steady = 15000,
	       .remote = 6000, .local = 18000, .sampled = 300, .near = 2700);
	RECORD("slow", .seconds = 99, .crossed = 9000, .steady = 1000);

	RUN("diff old fast --fail-above 0 --json");
	EXPECT_JSON("/slab/shares/remote/trend", "'same'");
	EXPECT_JSON("/slab/shares/cross_node/new/share", "null");
	EXPECT_JSON("/access/shares/remote/new/share", "10");
	EXPECT_JSON("/access/shares/handoff", "absent");
	EXPECT_TRIP("diff old slow --fail-above 50 --csv");
	EXPECT_TEXT(
		",old_remote_share,new_remote_share,old_cross_node_share,new_cross_node_share,old_handoff_share,new_handoff_share pages,");
	EXPECT_TEXT(",,,50,90,50,90 ");
	EXPECT_TEXT(",10,,,,,");
}

CASE(growth_from_nothing_trips_the_gate)
{
	RECORD("none", .seconds = 1);
	RECORD("zero", .seconds = 1, .steady = 900, .local = 900, .near = 900);
	RECORD("pages", .seconds = 1, .crossed = 1000, .steady = 9000000);
	RECORD("slab", .seconds = 1, .remote = 1000);
	RECORD("access", .seconds = 1, .sampled = 50, .near = 850);

	RUN("diff none none --fail-above 0");
	RUN("diff zero slab --fail-above 0 --cross-node");
	EXPECT_TRIP("diff zero pages --fail-above 1000");
	EXPECT_TRIP("diff none slab --fail-above 1000");
	EXPECT_TRIP("diff zero slab --fail-above 1000 --json");
	EXPECT_JSON("/slab/summary/remote/change", "null");
	EXPECT_JSON("/slab/shares/remote/change", "null");
	EXPECT_TRIP("diff none access --fail-above 1000");
	EXPECT_TRIP("diff zero access --fail-above 1000 --cross-node");
	EXPECT_TEXT("0% 5.6% new Remote samples");
}

CASE(too_few_events_trip_no_gate)
{
	RECORD("zero", .seconds = 1, .steady = 900, .local = 900, .near = 900);
	RECORD("few", .seconds = 1, .crossed = 999, .remote = 999,
	       .sampled = 49);
	RECORD("old", .seconds = 1, .crossed = 2000, .steady = 8000);
	RECORD("new", .seconds = 1, .crossed = 2999, .steady = 7001);

	RUN("diff zero few --fail-above 0");
	EXPECT_TEXT("0% 100% new Remote allocations (too few to judge)");
	RUN("diff old new --fail-above 0 --json");
	EXPECT_JSON("/pages/shares/handoff/trend", "'too_few'");
}

CASE(sampling_noise_trips_no_gate)
{
	RECORD("short", .seconds = 1, .sampled = 40, .near = 60);
	RECORD("long", .seconds = 100, .sampled = 4000, .near = 6000);
	RECORD("new", .seconds = 100, .sampled = 5000, .near = 5000);

	/* 2.0 and 14 standard errors. */
	RUN("diff short new --fail-above 10");
	EXPECT_TEXT(
		"40.0% 50.0% +25.0% Remote samples (within sampling noise)");
	EXPECT_TRIP("diff long new --fail-above 10");
}

CASE(only_a_consumers_frees_trip_the_gate)
{
	static const uint32_t innocent[] = {
		MEMNODE_ROW_F_TEARDOWN,
		MEMNODE_ROW_F_TEARDOWN | MEMNODE_ROW_F_UNMAPPED,
		MEMNODE_ROW_F_RECLAIMED,
		MEMNODE_ROW_F_EVICTED,
		MEMNODE_ROW_F_DEFERRED,
	};

	RECORD("old", .seconds = 1, .steady = 8000);
	for (size_t i = 0; i < ARRAY_SIZE(innocent); i++) {
		RECORD("new", .seconds = 1, .crossed = 8000, .steady = 8000,
		       .flags = innocent[i]);
		RUN("diff old new --fail-above 0");
		EXPECT_TEXT(
			"0% 50.0% new Cross-node frees 0% 0% 0% Cross-node frees by a consumer");
	}

	RECORD("pressed", .seconds = 1, .crossed = 8000, .reclaimed = 90000);
	RECORD("at_ease", .seconds = 1, .crossed = 8000);
	RUN("diff pressed at_ease --fail-above 0");
}

/* Buffers from node 0 are unmapped on node 1, from @first to @last percent of the window. */
static void record_unmapping(struct machine *m, const char *file,
			     uint64_t first, uint64_t last)
{
	uint64_t origin = machine_site(m, "do_anonymous_page");
	uint64_t percent = (m->snapshot.end - m->snapshot.start) / 100;
	struct tape tape;
	struct row *row;

	tape_start(&tape, m, file);
	ROW(m, ALLOC, .count = 8000, .origin = origin);
	ROW(m, FREE, .other = 1, .count = 8000, .origin = origin,
	    .flags = MEMNODE_ROW_F_TEARDOWN | MEMNODE_ROW_F_UNMAPPED);
	row = &m->snapshot.rows[m->snapshot.nr_rows - 1];
	row->first_time = m->snapshot.start + first * percent;
	row->last_time = m->snapshot.start + last * percent;
	tape_interval(&tape);
	tape_finish(&tape);
}

CASE(unmapping_trips_the_gate_where_it_is_a_finding)
{
	RECORD("old", .seconds = 2, .steady = 8000);
	record_unmapping(m, "once", 95, 99);
	record_unmapping(m, "often", 1, 99);

	RUN("diff old once --fail-above 10 --json");
	EXPECT_JSON("/findings", "[]");
	EXPECT_TRIP("diff old often --fail-above 10 --json");
	EXPECT_JSON("/findings/0/kind", "'page_handoff'");
}

CASE(the_tool_itself_trips_no_gate)
{
	RECORD("old", .seconds = 1, .steady = 900, .local = 900, .near = 900);
	RECORD("new", .seconds = 1, .steady = 900, .local = 900, .near = 900,
	       .crossed = 5000, .remote = 5000, .sampled = 5000,
	       .flags = MEMNODE_ROW_F_OBSERVER);

	RUN("diff old new --fail-above 0 --json");
	EXPECT_JSON("/access/summary/remote/new/count", "5000");
	EXPECT_JSON("/access/shares/remote/new",
		    "{'count':0,'total':900,'share':0}");
}

CASE(remote_accesses_are_cleared_only_if_their_share_has_fallen)
{
	RECORD("half", .seconds = 1, .sampled = 5000, .near = 5000);
	RECORD("all", .seconds = 1, .sampled = 10000);
	RECORD("spread", .seconds = 1, .spread = 5000);
	RECORD("less", .seconds = 1, .spread = 4500, .near = 1000);
	RECORD("local", .seconds = 1, .near = 10000);

	RUN("diff half spread");
	EXPECT_TEXT(
		"is no longer found, but 50.0% of the samples are remote, was 50.0%");
	EXPECT_FALSE(strstr(m->output, "Cleared"));
	RUN("diff half less --json");
	EXPECT_JSON("/findings/0/status", "'remains'");
	EXPECT_JSON("/findings/0/new", "null");
	RUN("diff half local --json");
	EXPECT_JSON("/findings/0/status", "'cleared'");
	RUN("diff all spread");
	EXPECT_TEXT(
		"Cleared: Memory is used far from its first touch (was 100%); 50.0% of the samples are remote");

	m->facts.sampling.frequency = 99;
	RECORD("slower", .seconds = 1, .spread = 50);
	RUN("diff half slower --json");
	EXPECT_JSON("/findings/0/status", "'remains'");
}

CASE(the_gate_does_not_pass_what_it_cannot_compare)
{
	RECORD("old", .seconds = 1, .sampled = 5);
	m->facts.sampling.frequency = 99;
	m->status.trackers = TRACK_PAGES | TRACK_ACCESS;
	RECORD("new", .seconds = 1, .sampled = 5);

	RUN("diff old new");
	EXPECT_TEXT("Not compared: new was recorded without --slab.");
	EXPECT_TEXT("Not compared: the two were sampled differently");
	EXPECT_EQ(1, run_line(m, "diff old new --fail-above 5 --json"));
	EXPECT_JSON("/access/rows", "null");
	EXPECT_EQ(1, run_line(m, "diff old new --access"));
	RUN("diff old new --fail-above 5 --pages");
}

TEST_HARNESS_MAIN
