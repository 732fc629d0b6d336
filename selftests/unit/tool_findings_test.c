// SPDX-License-Identifier: GPL-2.0
/* What is called a finding and what is not, on a made-up machine. */
#include <json.h>

#include "model/finding_changes.h"
#include "tool/harness.h"

#define HOME(node) U32(HOME, node)
#define IN(function) NEST(CODE, STR(NAME, function), U32(OFFSET, 4))
#define FROM(origin) U64(ORIGIN, origin)
#define AT(pfn, offset) U64(PFN, pfn), U32(OFFSET, offset), U32(SIZE, 8)
#define LOAD U32(OP, MEMNODE_OP_LOAD)
#define STORE U32(OP, MEMNODE_OP_STORE)

#define EXPECT_KINDS(flags, expected) EXPECT_STREQ(expected, kinds(m, flags))

/* The findings' kinds in order, each with a "?" if it is hedged. */
static const char *kinds(struct machine *m, const char *flags)
{
	static char list[256];
	struct json_object *findings;

	machine_json(m, flags);
	findings = json_object_object_get(m->json, "findings");
	list[0] = '\0';
	for (size_t i = 0; i < json_object_array_length(findings); i++) {
		struct json_object *one = json_object_array_get_idx(findings,
								    i);
		size_t used = strlen(list);

		snprintf(list + used, sizeof(list) - used, "%s%s%s",
			 i ? " " : "",
			 json_object_get_string(
				 json_object_object_get(one, "kind")),
			 json_object_get_boolean(
				 json_object_object_get(one, "hedged")) ?
				 "?" :
				 "");
	}
	return list;
}

static uint64_t frame(struct machine *m, const char *function)
{
	return DESCRIBE(m, FRAME_GET, STR(NAME, function));
}

static uint64_t task(struct machine *m, const char *comm, uint32_t pid)
{
	return DESCRIBE(m, OWNER_GET, U32(PID, pid), STR(NAME, comm));
}

static uint64_t because(struct machine *m, enum memnode_reason reason)
{
	return DESCRIBE(m, ORIGIN_GET, U32(REASON, reason));
}

static void use_timer(struct machine *m)
{
	m->facts.sampling = (struct sampling){ MEMNODE_SOURCE_TIMER,
					       .frequency = 997 };
}

/* Does the type resolver's part: the line has "hits" and then "limit". */
static void give_types(struct machine *m)
{
	for (size_t i = 0; i < m->accesses.count; i++) {
		struct access *access = m->accesses.items[i];

		access->typing.type = "struct stats";
		access->typing.field = access->page_offset.number % 64 ?
					       "limit" :
					       "hits";
	}
}

CASE(healthy_run_names_what_was_not_measured)
{
	use_timer(m);
	ROW(m, FREE, .count = 90000);
	EXPECT_KINDS("--pages", "");
	EXPECT_JSON("/findings_unmeasured/slab_reuse", "'needs --slab'");
	EXPECT_JSON("/findings_unmeasured/page_handoff", "absent");
	machine_text(m, "--pages", 80);
	EXPECT_TEXT(
		"the test Findings Nothing stands out in what was measured. Not measured: slab objects (needs --slab); accesses (needs --access). Pages");

	machine_text(m, "", 80);
	EXPECT_TEXT("Not measured: accesses (too few samples).");
	SAMPLES(m, 500, 0, HOME(0));
	machine_text(m, "", 80);
	EXPECT_TEXT("Not measured: false sharing (needs --by field");
	m->facts.sampling.source = MEMNODE_SOURCE_FAULTS;
	machine_text(m, "", 80);
	EXPECT_TEXT("accesses (faults do not show");
	m->facts.unavailable[MEMNODE_TRACKER_ACCESS] = "no PMU";
	machine_text(m, "", 80);
	EXPECT_TEXT("Not measured: accesses (unavailable).");
}

CASE(handoff_names_both_ends)
{
	uint64_t origin = DESCRIBE(m, ORIGIN_GET,
				   U64(FRAME, frame(m, "pipe_write")),
				   U64(OWNER, task(m, "dd", 7)));

	ROW(m, FREE, .other = 1, .count = 15000, .origin = origin,
	    .frame = frame(m, "pipe_read"), .owner = task(m, "cat", 8));
	ROW(m, FREE, .alloc = 1, .home = 1, .count = 5000);
	ROW(m, FREE, .count = 5000);

	EXPECT_KINDS("--pages --top 1 --remote", "page_handoff");
	EXPECT_JSON("/findings/0/weight", "80.00");
	EXPECT_JSON(
		"/findings/0/largest/to",
		"{'node':1,'function':'pipe_read','comm':'cat','field':null}");
	machine_text(m, "--pages", 80);
	EXPECT_TEXT(
		"20,000 pages (78.1 MiB), 80.0% of those freed, were freed away from the node that allocated them; 75.0% of them were allocated by pipe_write in dd on node 0 and freed by pipe_read in cat on node 1. Try: Run the producer and the consumer on one node");
	EXPECT_LE(text_widest_line(m), 80);
	EXPECT_KINDS("--pages --site other", "");
}

CASE(no_process_is_blamed_for_the_work_of_many)
{
	uint64_t site = frame(m, "pipe_write");

	for (uint32_t pid = 1; pid <= 3; pid++) {
		const char comm[] = { (char)('a' + pid), '\0' };

		ROW(m, FREE, .other = 1, .count = 1000,
		    .origin = DESCRIBE(m, ORIGIN_GET, U64(FRAME, site),
				       U64(OWNER, task(m, comm, pid))));
	}
	machine_text(m, "--pages", 80);
	EXPECT_TEXT("all were allocated by pipe_write on node 0 and freed on");
}

CASE(frees_without_a_distant_consumer_are_no_handoff)
{
	ROW(m, FREE, SLAB, .other = 1, .count = 9000,
	    .flags = MEMNODE_ROW_F_DEFERRED);
	ROW(m, FREE, SLAB, .other = 1, .count = 9000,
	    .flags = MEMNODE_ROW_F_POOL_FLUSH);
	ROW(m, FREE, SLAB, .home = 1, .other = 1, .count = 9000);
	EXPECT_KINDS("", "");
	ROW(m, FREE, SLAB, .other = 1, .count = 9000);
	EXPECT_KINDS("", "slab_handoff");
}

CASE(little_evidence_is_no_finding)
{
	ROW(m, FREE, .other = 1, .count = 999);
	EXPECT_KINDS("", "");
	ROW(m, FREE, .other = 1, .count = 1);
	EXPECT_KINDS("", "page_handoff");

	m->snapshot.end += 60 * NSEC_PER_SEC;
	EXPECT_KINDS("", "");
	m->snapshot.end -= 60 * NSEC_PER_SEC;
	ROW(m, FREE, .count = 19001);
	EXPECT_KINDS("", "");
}

CASE(remote_memory_is_judged_by_its_reason)
{
	machine_add_node(m, 33, "4", 0);
	ROW(m, ALLOC, .home = 1, .count = 9000,
	    .origin = because(m, MEMNODE_REASON_REQUESTED));
	ROW(m, ALLOC, .home = 1, .count = 9000,
	    .origin = because(m, MEMNODE_REASON_NO_LOCAL_MEMORY));
	ROW(m, ALLOC, .alloc = 33, .count = 9000,
	    .origin = because(m, MEMNODE_REASON_UNKNOWN));
	ROW(m, ALLOC, .home = 1, .count = 9000,
	    .flags = MEMNODE_ROW_F_OVERFLOW);
	EXPECT_KINDS("", "");

	ROW(m, ALLOC, .home = 1, .count = 9000,
	    .origin = because(m, MEMNODE_REASON_UNKNOWN));
	EXPECT_KINDS("", "unexplained_remote?");
	machine_text(m, "", 80);
	EXPECT_TEXT("(may be harmless)");

	ROW(m, ALLOC, .home = 1, .count = 9000,
	    .origin = because(m, MEMNODE_REASON_ACCIDENT));
	EXPECT_KINDS("", "node_full unexplained_remote?");
}

CASE(slab_reuse_names_the_setting)
{
	uint64_t cache = DESCRIBE(m, CACHE_GET, STR(NAME, "dentry"));

	ROW(m, ALLOC, SLAB, .home = 1, .count = 2000,
	    .origin = DESCRIBE(m, ORIGIN_GET, U64(CACHE, cache),
			       U32(REASON, MEMNODE_REASON_ACCIDENT)));
	EXPECT_KINDS("", "slab_reuse");
	machine_text(m, "", 80);
	EXPECT_TEXT("/sys/kernel/slab/dentry/remote_node_defrag_ratio");

	ROW(m, ALLOC, .home = 1, .count = 10,
	    .origin = because(m, MEMNODE_REASON_ACCIDENT));
	EXPECT_KINDS("", "slab_reuse?");
}

CASE(ping_pong_needs_the_same_pages_both_ways)
{
	uint64_t one = machine_site(m, "one"), other = machine_site(m, "other");

	ROW(m, MOVE, .other = 1, .count = 5000, .origin = one);
	ROW(m, MOVE, .alloc = 1, .home = 1, .count = 5000, .origin = other);
	EXPECT_KINDS("", "");
	ROW(m, MOVE, .home = 1, .count = 3000, .origin = one);
	EXPECT_KINDS("", "ping_pong");
	EXPECT_JSON("/findings/0/count", "6000");
}

CASE(ping_pong_of_older_pages_is_hedged)
{
	ROW(m, MOVE, .other = 1, .count = 5000);
	ROW(m, MOVE, .home = 1, .count = 5000);
	EXPECT_KINDS("", "ping_pong?");
}

CASE(first_touch)
{
	uint64_t origin = machine_site(m, "fill");

	use_timer(m);
	SAMPLES(m, 400, 0, HOME(0), IN("scan"), FROM(origin));
	SAMPLES(m, 400, 1, HOME(0), IN("scan"), FROM(origin));
	EXPECT_KINDS("--access", "first_touch");
	machine_text(m, "--access", 80);
	EXPECT_TEXT(
		"made by scan on node 1 to memory first touched by fill on node 0.");
}

CASE(first_touch_of_unseen_memory_is_hedged)
{
	use_timer(m);
	SAMPLES(m, 400, 1, HOME(0), IN("scan"));
	EXPECT_KINDS("", "first_touch?");
}

CASE(chosen_or_unavoidable_homes_are_no_first_touch)
{
	uint64_t local = machine_site(m, "fill");

	use_timer(m);
	machine_add_node(m, 2, "4", 0);
	machine_add_node(m, 3, "", 1 << 30);
	SAMPLES(m, 400, 0, HOME(1), IN("bound"),
		FROM(because(m, MEMNODE_REASON_REQUESTED)));
	SAMPLES(m, 400, 2, HOME(0), IN("memoryless"), FROM(local));
	SAMPLES(m, 400, 0, HOME(3), IN("cpuless"));
	SAMPLES(m, 400, 1, HOME(0), IN("kernel"),
		U32(FLAGS, MEMNODE_ACCESS_F_KERNEL_MEMORY));
	SAMPLES(m, 400, 1, HOME(0), IN("interleaved"));
	SAMPLES(m, 350, 1, HOME(1), IN("interleaved"));
	SAMPLES(m, 400, 1, HOME(0), IN("shared"), AT(5, 0), FROM(local));
	SAMPLES(m, 300, 0, HOME(0), IN("shared"), AT(5, 0), FROM(local));
	EXPECT_KINDS("", "");
	EXPECT_KINDS("--node 0", "");
}

CASE(false_sharing_needs_other_bytes_of_one_line)
{
	use_timer(m);
	SAMPLES(m, 300, 0, HOME(0), IN("count"), AT(5, 0), STORE);
	SAMPLES(m, 300, 1, HOME(0), IN("check"), AT(5, 64), LOAD);
	SAMPLES(m, 300, 0, HOME(0), IN("give"), AT(6, 0), STORE);
	SAMPLES(m, 300, 1, HOME(0), IN("take"), AT(6, 0), LOAD);
	give_types(m);
	EXPECT_KINDS("", "");
	EXPECT_JSON("/findings_unmeasured", "{}");
}

CASE(false_sharing)
{
	use_timer(m);
	SAMPLES(m, 300, 0, HOME(0), IN("count"), AT(5, 0), STORE);
	SAMPLES(m, 300, 1, HOME(0), IN("check"), AT(5, 8), LOAD);
	give_types(m);
	EXPECT_KINDS("", "false_sharing");
	machine_text(m, "", 80);
	EXPECT_TEXT(
		"in struct stats, where hits is written by count on node 0 while limit is used by check on node 1. Try: Give hits a cache line");
	EXPECT_KINDS("--node 1", "");
	EXPECT_JSON("/findings_unmeasured/false_sharing",
		    "'--node hides one side'");
}

CASE(the_five_heaviest_are_kept)
{
	uint64_t accident = because(m, MEMNODE_REASON_ACCIDENT);

	ROW(m, FREE, .other = 1, .count = 4000);
	ROW(m, FREE, SLAB, .other = 1, .count = 9000);
	ROW(m, ALLOC, .home = 1, .count = 30000, .origin = accident);
	ROW(m, ALLOC, .home = 1, .count = 10000,
	    .origin = because(m, MEMNODE_REASON_UNKNOWN));
	ROW(m, ALLOC, SLAB, .alloc = 1, .count = 6000, .origin = accident);
	ROW(m, MOVE, .other = 1, .count = 3000);
	ROW(m, MOVE, .home = 1, .count = 3000);
	EXPECT_KINDS(
		"",
		"slab_handoff node_full slab_reuse page_handoff ping_pong?");
	EXPECT_JSON("/findings_omitted", "1");
	machine_text(m, "", 20);
	EXPECT_TEXT("and 1 more");
}

CASE(a_finding_is_cleared_only_where_it_was_looked_for)
{
	const struct findings old = {
		.items = { { .kind = FINDING_PING_PONG }, { .kind = FINDING_FALSE_SHARING },
			   { .kind = FINDING_NODE_FULL } },
		.count = 2,
		.omitted = 1,
	}, new = {
		.items = { { .kind = FINDING_NODE_FULL }, { .kind = FINDING_SLAB_REUSE } },
		.count = 2,
		.blind[FINDING_FALSE_SHARING] = BLIND_NO_FIELDS,
	};
	const enum finding_kind by_fate[NR_FATES] = {
		[FATE_NEW] = FINDING_SLAB_REUSE,
		[FATE_REMAINS] = FINDING_NODE_FULL,
		[FATE_CLEARED] = FINDING_PING_PONG,
		[FATE_NOT_COMPARED] = FINDING_FALSE_SHARING,
	};
	struct finding_changes changes = findings_compare(&old, &new);

	ASSERT_EQ(NR_FATES, changes.count);
	for (enum finding_fate fate = 0; fate < NR_FATES; fate++) {
		EXPECT_EQ(fate, changes.items[fate].fate);
		EXPECT_EQ(by_fate[fate], changes.items[fate].kind);
	}
}

CASE(hostile_names_stay_text)
{
	uint64_t owner = task(m, "a\033[2J\n\"</script>\xff\xc3", 7);

	ROW(m, FREE, .other = 1, .count = 2000, .owner = owner,
	    .origin = DESCRIBE(m, ORIGIN_GET, U64(OWNER, owner)));
	EXPECT_KINDS("--pages", "page_handoff");
	EXPECT_EQ(NULL, strstr(m->output, "</script>"));
	machine_text(m, "--pages", 80);
	EXPECT_TEXT("allocated by a\\x1b[2J\\x0a\"</script>\\xff\\xc3 on node");
	EXPECT_TEXT("Keep the process");
	EXPECT_EQ(NULL, strchr(m->output, '\033'));
}

TEST_HARNESS_MAIN
