// SPDX-License-Identifier: GPL-2.0
/* Text on odd machines and narrow screens, and hostile names in every view. */
#include <locale.h>

#include "tool/harness.h"
#include "util/text.h"
#include "output/text/text.h"

#define HOSTILE \
	"q\"\\\n\033[2J</script>\xff\xc2\x9b\xe2\x80\xae\xc3\xa9\xe2\x82"

static void add_traffic(struct machine *m, uint32_t alloc, uint32_t other,
			uint64_t count, uint64_t origin)
{
	ROW(m, ALLOC, .alloc = alloc, .home = alloc, .count = count,
	    .origin = origin);
	ROW(m, FREE, .alloc = alloc, .home = alloc, .other = other,
	    .count = count, .origin = origin);
}

CASE(two_nodes)
{
	uint64_t pipe = machine_site(m, "pipe_write");

	add_traffic(m, 0, 1, 15116, pipe);
	add_traffic(m, 0, 0, 884, pipe);
	ROW(m, ALLOC, .alloc = 1, .count = 12, .origin = pipe);
	ROW(m, LIVE, .alloc = 1, .count = 12, .origin = pipe);
	REPLY(m, WINDOW, U64(TIME, 7000000000), U64(MARK, 1),
	      NEST(MISSED, U32(TRACKER, 0), STR(NAME, "unknown_free"),
		   U64(COUNT, 31)));

	EXPECT_STREQ(
		"[5.000] 2.00 seconds of the test\n"
		"\n"
		"Findings\n"
		"  1. Pages cross from producer to consumer\n"
		"     15,116 pages (59.0 MiB), 94.5% of those freed, were freed away from the\n"
		"     node that allocated them; all were allocated by pipe_write on node 0 and\n"
		"     freed on node 1.\n"
		"     Try: Run the producer and the consumer on one node, as with 'numactl\n"
		"     --cpunodebind=0'. If one is an interrupt, set its smp_affinity.\n"
		"  Not measured: slab objects (needs --slab); accesses (needs --access);\n"
		"    placement (the capture has no placement).\n"
		"\n"
		"Pages\n"
		"               freed on node         home node\n"
		"  alloc node       0       1         0       1\n"
		"           0     884  15,116    16,000       0\n"
		"           1       0       0        12       0\n"
		"\n"
		"  Allocated     16,012  62.5 MiB\n"
		"    remote          12  48.0 KiB  0.1%: 12 of unknown reason; see --remote\n"
		"  Freed         16,000  62.5 MiB\n"
		"    cross-node  15,116  59.0 MiB  94.5%, 7,558/s\n"
		"  Live              12  48.0 KiB\n"
		"  Missed            31\n"
		"    unknown_free    31            allocated before the run, or unseen\n"
		"\n"
		"   PAGES     BYTES  SHARE  ALLOC  HOME  FREE  SITE\n"
		"  15,116  59.0 MiB   100%      0     0     1  pipe_write\n",
		machine_text(m, "--pages --cross-node -v", 80));
}

CASE(one_node_says_that_nothing_can_cross)
{
	machine_free(m);
	machine_init(m, 1);
	add_traffic(m, 0, 0, 5, machine_site(m, "f"));

	machine_text(m, "--cross-node", 80);
	EXPECT_TEXT("only one node, so nothing can cross");
	EXPECT_TEXT("No cross-node frees were seen.");
}

CASE(a_node_that_came_and_went_is_shown)
{
	machine_free(m);
	machine_init(m, 1);
	ROW(m, ALLOC, .home = 33, .count = 5);

	machine_text(m, "--pages -v", 80);
	EXPECT_TEXT("alloc node 0 33 0 33 0 0 0 0 5 33 ");
	EXPECT_FALSE(text_has(m, "nothing can cross"));
}

CASE(nodes_without_memory_or_cpus)
{
	machine_add_node(m, 2, "3", 0);
	machine_add_node(m, 33, "", 1 << 30);
	ROW(m, ALLOC, .alloc = 2, .home = 1, .count = 9);
	ROW(m, LIVE, .alloc = 2, .home = 1, .count = 9);
	ROW(m, LIVE, .alloc = 0, .home = 33, .count = 4);

	machine_text(m, "--pages -v", 80);
	EXPECT_TEXT("Node 2 has no memory");
	EXPECT_TEXT("Node 33 has no CPUs");
	EXPECT_TEXT(" 2 0 0 0 - 0 9 - 0 33 - - - - - - - - ");
	EXPECT_TEXT("100%: 9 unavoidable");
	EXPECT_TEXT(" 2 1 live u - ");
	EXPECT_TEXT(" 0 33 live - u unavoidable:");

	machine_json(m, "--pages");
	EXPECT_JSON("/pages/rows/0/unavoidable", "true");
	EXPECT_JSON("/pages/rows/1/unavoidable", "absent");
	EXPECT_JSON("/nodes/2/memoryless", "true");
	EXPECT_JSON("/nodes/3/cpuless", "true");
}

static uint64_t origin_named(struct machine *m, const char *name)
{
	uint64_t frame = DESCRIBE(m, FRAME_GET, STR(NAME, name),
				  STR(MODULE, name));
	uint64_t root = DESCRIBE(m, CGROUP_GET, STR(NAME, ""));
	uint64_t cgroup = DESCRIBE(m, CGROUP_GET, STR(NAME, name),
				   U64(PARENT, root));
	uint64_t owner = DESCRIBE(m, OWNER_GET, U32(PID, 4194303),
				  STR(NAME, name), U64(CGROUP, cgroup));
	uint64_t cache = DESCRIBE(m, CACHE_GET, STR(NAME, name));

	return DESCRIBE(m, ORIGIN_GET, U64(FRAME, frame), U64(OWNER, owner),
			U64(CACHE, cache),
			STR(GFP, "GFP_HIGHUSER_MOVABLE|__GFP_ZERO|__GFP_COMP"));
}

CASE(eight_busy_nodes_fit_any_width)
{
	uint64_t origin = origin_named(m, "a_function_with_a_rather_long_name");

	for (int id = 28; id < 34; id++)
		machine_add_node(m, id, "2", 1 << 30);
	add_traffic(m, 0, 33, 123456789, origin);
	add_traffic(m, 33, 1, 1000, origin);

	for (size_t width = 30; width <= 184; width++) {
		machine_text(m, "--by site,process,cgroup,gfp,stack -v", width);
		ASSERT_GE(width, text_widest_line(m))
		TH_LOG("%s", m->output);
		machine_text(m, "--by site,process,cgroup,gfp,stack", width);
		ASSERT_GE(width, text_widest_line(m))
		TH_LOG("%s", m->output);
		EXPECT_TEXT("4194303");
		EXPECT_TEXT("GFP_HIGHUSER");
	}

	machine_text(m, "--pages -v", 80);
	EXPECT_TEXT("alloc node 0 1 28 29 30 31 32 33 0 0 0 0 0 0 0 0 123M 1 ");
	machine_text(m, "--pages", 20);
	EXPECT_TEXT("123,456,789");
}

CASE(columns_give_way_in_order)
{
	ROW(m, LIVE, .count = 1,
	    .origin = origin_named(m, "twenty_letters_long_"));

	machine_text(m, "--pages --by site,gfp", 184);
	EXPECT_TEXT("PAGES BYTES SHARE ALLOC HOME FREE SITE GFP 1 ");
	machine_text(m, "--pages --by site,gfp", 100);
	EXPECT_TEXT(
		"PAGES ALLOC HOME FREE SITE GFP 1 0 0 live twenty_letters_lo...");
	machine_text(m, "--pages --by site,gfp", 80);
	EXPECT_TEXT(
		"twenty_letters_long_ [twenty_letters_long_] gfp: GFP_HIGHUSER_MOVABLE|__GFP_ZERO|__GFP_COMP");
}

CASE(labels_and_omissions_are_explained)
{
	ROW(m, FREE, SLAB, .count = 9,
	    .flags = MEMNODE_ROW_F_DEFERRED | MEMNODE_ROW_F_ESTIMATED);
	ROW(m, LIVE, SLAB, .count = 8, .flags = MEMNODE_ROW_F_OVERFLOW);
	ROW(m, LIVE, SLAB, .count = 2, .home = 1);
	ROW(m, LIVE, SLAB, .count = 1, .alloc = 1);
	REPLY(m, WINDOW, U64(TIME, 7000000000), U64(MARK, 1),
	      NEST(PATH, U32(TRACKER, 1), STR(NAME, "bulk free"),
		   U32(COVERAGE, MEMNODE_COVERAGE_GAP)),
	      NEST(PATH, U32(TRACKER, 1), STR(NAME, "kmalloc"),
		   U32(COVERAGE, MEMNODE_COVERAGE_SEEN)));

	machine_text(m, "--slab --top 2 -v", 80);
	EXPECT_TEXT("0 0 0 ed - -");
	EXPECT_TEXT("live o [overflow]");
	EXPECT_TEXT("d deferred:");
	EXPECT_TEXT("and 3 more in 2 rows");
	EXPECT_TEXT("Not seen: bulk free;");
	EXPECT_TEXT("Warning: A table was full");
	EXPECT_TEXT("/sys/module/memnode/parameters/object_mb");
}

static uint64_t user_code(struct machine *m, struct user_location location)
{
	uint64_t id = ++m->last_id;
	struct user_site *site = names_entry(&m->names, NAME_USER_SITE, id);

	site->location = location;
	return DESCRIBE(m, ORIGIN_GET, U64(USER_SITE, id));
}

CASE(user_code_with_and_without_names)
{
	struct user_location named = { .function = "fill",
				       .dso = "/bin/app",
				       .file = "/src/app.c",
				       .line = 12 };
	struct user_location bare = { .dso = "/lib/libx.so",
				      .problem = "libx is stripped" };

	for (uint64_t offset = 0x100; offset <= 0x200; offset += 0x100) {
		named.dso_offset = offset;
		bare.dso_offset = offset;
		ROW(m, LIVE, .count = 5, .origin = user_code(m, named));
		ROW(m, LIVE, .count = 1, .origin = user_code(m, bare));
	}

	machine_text(m, "--pages --by user_site", 80);
	EXPECT_TEXT("fill app.c:12");
	EXPECT_TEXT("libx.so+0x200");

	machine_json(m, "--by user_site");
	EXPECT_JSON("/pages/rows/0/count", "10");
	EXPECT_JSON("/pages/rows/0/user_line", "12");
	EXPECT_JSON("/pages/rows/1/user_site", "null");
	EXPECT_JSON("/pages/rows/1/user_offset", "256");
	EXPECT_JSON("/warnings", "['libx is stripped']");
	machine_json(m, "--by user_site --top 1");
	EXPECT_JSON("/warnings", "[]");
}

CASE(a_problem_is_not_lost_among_rows_without_user_code)
{
	struct user_location lost = { .problem = "no mapping" };

	ROW(m, LIVE, .count = 2);
	ROW(m, LIVE, .count = 1, .origin = user_code(m, lost));

	machine_json(m, "--by user_site");
	EXPECT_JSON("/pages/rows/1/user_problem", "'no mapping'");
	EXPECT_JSON("/warnings", "['no mapping']");
}

static bool is_plain_ascii(const char *text)
{
	for (; *text; text++) {
		if (*text != '\n' && (*text < ' ' || *text > '~'))
			return false;
	}
	return true;
}

CASE(hostile_names_stay_text)
{
	const char *flags = "--by site,stack,process,cgroup,cache";

	m->facts.subject = HOSTILE;
	ROW(m, LIVE, SLAB, .count = 1, .origin = origin_named(m, HOSTILE));

	EXPECT_TRUE(is_plain_ascii(machine_text(m, flags, 80)));
	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	machine_text(m, flags, 1000);
	EXPECT_TEXT(
		"/q\"\\\\x0a\\x1b[2J</script>\\xff\\xc2\\x9b\\xe2\\x80\\xae\xc3\xa9\\xe2\\x82 ");

	machine_json(m, flags);
	EXPECT_TEXT(
		"\"comm\":\"q\\\"\\\\\\n\\u001b[2J\\u003c/script>\\\\xff\\u009b\\u202e\xc3\xa9\\\\xe2\\\\x82\"");
}

CASE(a_hostile_target_of_where_stays_text)
{
	const struct residency residency = { .target = "file " HOSTILE };
	struct screen screen = { .width = 80 };
	size_t size;

	screen.stream = open_memstream(&m->output, &size);
	ASSERT_NE(NULL, screen.stream);
	text_where(&screen, &m->snapshot.topology, &residency);
	fclose(screen.stream);

	EXPECT_TRUE(is_plain_ascii(m->output));
	EXPECT_TEXT("Pages of file q\"\\\\x0a\\x1b[2J");
}

CASE(only_real_utf8_is_accepted)
{
	static const char *const invalid[] = {
		"\x80",
		"\xc0\x80",
		"\xe0\x9f\xbf",
		"\xed\xa0\x80",
		"\xf0\x8f\xbf\xbf",
		"\xf4\x90\x80\x80",
		"\xf8\x88\x80\x80\x80",
		"\xe2\x82",
	};
	uint32_t code;

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		EXPECT_EQ(0, utf8_decode(invalid[i], &code));
	EXPECT_EQ(4, utf8_decode("\xf4\x8f\xbf\xbf", &code));
	EXPECT_EQ(0x10ffff, code);
}

CASE(wide_characters_are_measured_and_never_split)
{
	char *text;

	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	text = text_shorten("一二三四五六七八九十", 12);
	EXPECT_STREQ("一二三...十", text);
	EXPECT_EQ(11, text_width(text));
	free(text);
}

#define EXPECT_FIGURE(expected, call)                \
	do {                                         \
		struct figure figure = call;         \
		EXPECT_STREQ(expected, figure.text); \
	} while (0)

CASE(numbers_round_honestly)
{
	EXPECT_FIGURE("18,446,744,073,709,551,615", format_count(UINT64_MAX));
	EXPECT_FIGURE("9,999", format_short(9999));
	EXPECT_FIGURE("1.00M", format_short(999500));
	EXPECT_FIGURE("18.4E", format_short(UINT64_MAX));
	EXPECT_FIGURE("1023 B", format_bytes(1023));
	EXPECT_FIGURE("1.0 MiB", format_bytes(1048575));
	EXPECT_FIGURE("16.0 EiB", format_bytes(UINT64_MAX));
	EXPECT_FIGURE("<0.1%", format_share(1, 1000000));
	EXPECT_FIGURE(">99.9%", format_share(999999, 1000000));
	EXPECT_FIGURE("0.0017/s", format_rate(1, 600 * NSEC_PER_SEC));
}

CASE(status_shows_what_is_missing)
{
	machine_add_node(m, 2, "3", 0);
	ASSERT_TRUE(REPLY(m, STATUS_GET, STR(VERSION, "0.0.1"),
			  U32(TRACKERS, TRACK_PAGES), U32(KEYS, 0),
			  U32(HOLDS, 1), U32(MAX_HOLDS, 8),
			  U64(RECORD_BYTES, 1 << 20), U64(OBJECT_BYTES, 0),
			  U64(NODE_BYTES, 2 << 20), U64(CPU_BYTES, 0),
			  U64(OTHER_BYTES, 0),
			  NEST(PATH, U32(TRACKER, 0), STR(NAME, "bulk"),
			       U32(COVERAGE, MEMNODE_COVERAGE_GAP),
			       STR(DETAIL, "No kprobes."))));

	machine_status(m, false);
	EXPECT_TEXT("2 none - 3 ");
	EXPECT_TEXT(
		"Holds 1 of 8 Started no; see 'memnodectl start' Memory 3.0 MiB 1.0 MiB for page records");
	EXPECT_TEXT("rows=unknown");
	EXPECT_TEXT("Pages gap bulk: No kprobes. Slab objects Unavailable");

	machine_status(m, true);
	EXPECT_JSON("/module/memory/total_bytes", "3145728");
	EXPECT_JSON("/module/parameters/rows", "null");
	EXPECT_JSON("/pages/paths/0/coverage", "'gap'");
	EXPECT_JSON("/slab/paths", "null");
}

TEST_HARNESS_MAIN
