// SPDX-License-Identifier: GPL-2.0
/* diff: rates, matching across boots, and the gate. */
#include "capture/tape.h"
#include "tool/harness.h"

struct load {
	uint64_t seconds;
	uint64_t crossed, remote, steady, sampled;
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
		ROW(m, FREE, .other = 1, .count = load.crossed, .origin = pipe);
	if (load.remote)
		ROW(m, ALLOC, SLAB, .home = 1, .count = load.remote);
	if (load.steady)
		ROW(m, FREE, .count = load.steady,
		    .origin = machine_site(m, "steady"));
	if (load.sampled)
		SAMPLES(m, load.sampled, 0, U32(HOME, 1));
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
	EXPECT_TEXT("change,notes,comm pages,0,0,1,,,10,10,10,5,-50,,\"'=q");
	RUN("diff --by process,stack old new");
	EXPECT_FALSE(strchr(m->output, '\033'));
	EXPECT_REFUSAL(2, "diff --by thread old new", "the key thread");
	EXPECT_REFUSAL(2, "diff old", "two captures");
	EXPECT_REFUSAL(1, "diff old absent", "there is no file absent");
}

CASE(the_gate_trips_only_above_its_limit)
{
	RECORD("old", .seconds = 3, .crossed = 1000);
	RECORD("new", .seconds = 3, .crossed = 1100, .steady = 9999);

	RUN("diff old new");
	RUN("diff old new --fail-above 10");
	RUN("diff new old --fail-above 0");
	RUN("diff old new --fail-above 0 --remote");
	EXPECT_EQ(3,
		  run_line(m,
			   "diff old new --fail-above 9.99% --json --top 0"));
	EXPECT_JSON("/tripped", "true");
	EXPECT_JSON("/pages/summary/cross_node/tripped", "true");
	EXPECT_STREQ(
		"memnodectl: Cross-node frees grew from 333 to 367 pages a second (+10.0%), beyond --fail-above 9.99\n",
		complaints());
	EXPECT_REFUSAL(2, "diff old new --fail-above -1", "a percentage");
}

CASE(growth_from_nothing_trips_the_gate)
{
	RECORD("old", .seconds = 1);
	RECORD("slab", .seconds = 1, .remote = 1);
	RECORD("access", .seconds = 1, .sampled = 1);

	RUN("diff old old --fail-above 0");
	RUN("diff old slab --fail-above 0 --cross-node");
	EXPECT_EQ(3, run_line(m, "diff old slab --fail-above 1000 --json"));
	EXPECT_JSON("/slab/summary/remote/change", "null");
	EXPECT_EQ(3, run_line(m, "diff old access --fail-above 1000"));
	EXPECT_TEXT("0 1 new Remote samples");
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
