// SPDX-License-Identifier: GPL-2.0
/* The command line, and what it asks of the module. */
#include "tool/harness.h"
#include "util/parse.h"

static struct options options;
static struct error error;

static int parse(const char *flags)
{
	static char line[256];

	options_free(&options);
	options = (struct options){};
	snprintf(line, sizeof(line), "%s", flags);
	return parse_line(&options, line, &error);
}

CASE(the_command_is_the_scope_unless_another_is_named)
{
	ASSERT_EQ(0, parse("--json -- make -a"));
	EXPECT_EQ(SCOPE_COMMAND, options.scope.kind);
	EXPECT_STREQ("-a", options.command[1]);

	ASSERT_EQ(0, parse("-a sleep -p"));
	EXPECT_EQ(SCOPE_SYSTEM, options.scope.kind);
	EXPECT_STREQ("sleep", options.command[0]);

	ASSERT_EQ(0, parse("-p 1,22 -p333 --no-children -- true"));
	EXPECT_EQ(SCOPE_PROCESSES, options.scope.kind);
	ASSERT_EQ(3, options.scope.nr_ids);
	EXPECT_EQ(333, options.scope.ids[2]);
}

CASE(wrong_usage_is_named)
{
	static const struct {
		const char *flags, *message;
	} cases[] = {
		{ "--by site,sight", "'sight'; the keys are site, free_site" },
		{ "--by site,", "unknown key ''" },
		{ "--bogus", "no option --bogus" },
		{ "-ax", "no option -x" },
		{ "--json=1", "--json takes no argument" },
		{ "--top", "--top needs N" },
		{ "-o", "-o needs FILE" },
		{ "--top -1", "--top takes" },
		{ "-p 1,", "not a list of ids" },
		{ "-p 0", "not a list of ids" },
		{ "-t 4294967297", "not a list of ids" },
		{ "-p 1 -t 2", "only one of" },
		{ "-a -G x", "only one of" },
		{ "-G x -G y", "one cgroup" },
		{ "-a --no-children -- true", "--no-children needs" },
		{ "--pages --cache dentry", "in no cache" },
		{ "--site a,,b", "empty pattern" },
		{ "--node 1024", "--node takes" },
		{ "--duration 0", "--duration takes" },
		{ "--interval 0.001", "--interval takes" },
		{ "--count 0", "--count takes" },
		{ "--overhead 0", "--exact lifts" },
		{ "--overhead 101", "from 0.01 to 100" },
		{ "--overhead 1 --exact", "only one of" },
		{ "-C 3-1", "-C takes" },
		{ "-C 1,", "-C takes" },
		{ "--pages -C 1", "-C is for accesses" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_TRUE(parse(cases[i].flags) &&
			    strstr(error.text, cases[i].message))
		TH_LOG("%s: %s", cases[i].flags, error.text);
	}
}

static uint32_t needs(const char *flags)
{
	return parse(flags) ? 0 : query_needs(&options.query);
}

CASE(the_module_records_no_more_than_is_needed)
{
	const uint32_t always = MEMNODE_KEY_REASON;

	EXPECT_EQ(always | MEMNODE_KEY_SITE, needs("--pages"));
	EXPECT_EQ(always, needs("--slab --by cache,context"));
	EXPECT_EQ(always | MEMNODE_KEY_STACK | MEMNODE_KEY_PROCESS,
		  needs("--pages -s stack -s process,stack"));
	EXPECT_EQ(2, options.query.by.nr_keys);
	EXPECT_EQ(always | MEMNODE_KEY_SITE,
		  needs("--slab --by cache --module x"));
	EXPECT_EQ(always | MEMNODE_KEY_SITE,
		  needs("--slab --by cache --site x"));
}

CASE(ceilings_and_cpus)
{
	ASSERT_EQ(0, parse("--overhead 0.29% -C 0,2-3 --cpu 8"));
	EXPECT_EQ(29, options.overhead.number);
	EXPECT_STREQ("0-0,2-3,8-8", options.sampling.cpus);
}

CASE(node_lists)
{
	static const char *const wrong[] = { "",   "1,", ",1",	"2-1",	"1-",
					     "-1", "a",	 "1 2", "1-2-3" };
	struct node_set set = {};

	ASSERT_TRUE(node_set_parse(&set, "0,62-65,1023"));
	EXPECT_EQ(1 | 3ULL << 62, set.words[0]);
	EXPECT_EQ(3, set.words[1]);
	EXPECT_TRUE(node_set_has(&set, 1023));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		EXPECT_FALSE(node_set_parse(&set, wrong[i]));
}

CASE(seconds)
{
	static const char *const wrong[] = {
		"",    ".",   "1.",	     "-1",
		"1x",  "nan", "1e3",	     "18446744073709551617",
		"s",   "1.s", "1ss",	     "1m30",
		"1 s", "5s,", "4294967295m", "4294967295s1s",
	};
	uint64_t time;

	ASSERT_TRUE(parse_seconds("2.0000000019", &time));
	EXPECT_EQ(2000000001, time);
	ASSERT_TRUE(parse_seconds(".25", &time));
	EXPECT_EQ(250000000, time);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		EXPECT_FALSE(parse_seconds(wrong[i], &time));
}

TEST_HARNESS_MAIN
