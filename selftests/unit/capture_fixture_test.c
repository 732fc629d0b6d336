// SPDX-License-Identifier: GPL-2.0
/*
 * Captures that the first release made, which every later one must read. Never
 * replace them. They are of a two-node guest, in the cgroup "fixture". This is
 * version-1.data, with the descriptors 3 and 4 on batches of the exerciser:
 *
 *	exercise pages=1 on=0 alloc=100 <&3
 *	exercise objects=1 on=0 alloc=60 <&4
 *	reader on=0 home=1 file=/tmp/table read=300
 *	sleep 3
 *	exercise name=consumer on=1 free=30 on=0 free=20 <&3
 *	exercise on=1 free=10 <&4
 *	sharing run 0 2
 *
 * version-1-pmu.data is "sharing inject 0 2", through the tests' made-up PMU.
 */
#include "capture/tape.h"
#include "tool/harness.h"

#define INPUT " --json -i first"
#define PAGES "report --pages --site exerciser_alloc_pages" INPUT

/* As the reader printed it. */
#define TABLE_ID "0:28:10:1885838075"

static void use(const char *fixture)
{
	struct buffer bytes = read_bytes(fixture);

	write_bytes("first", bytes.bytes, bytes.size);
	buffer_free(&bytes);
}

CASE(the_machine)
{
	use(FIXTURES "/version-1.data");
	RUN("report --top 0" INPUT);
	EXPECT_JSON("/capture/kernel", "'6.12.122+deb12-amd64'");
	EXPECT_JSON("/capture/page_size", "4096");
	EXPECT_JSON("/capture/cut_short", "false");
	EXPECT_JSON("/nodes/1/cpus", "'2-3'");
	EXPECT_JSON("/access/source", "'timer'");
	EXPECT_JSON("/access/frequency", "997");
	EXPECT_JSON("/pages/gaps", "['contiguous']");
}

CASE(pages)
{
	use(FIXTURES "/version-1.data");
	RUN(PAGES " --by order");
	EXPECT_JSON(
		"/pages/rows",
		"[{'home':1,'alloc_node':0,'free_node':null,'count':50,'bytes':204800,'order':0},"
		"{'home':1,'alloc_node':0,'free_node':1,'count':30,'bytes':122880,'order':0},"
		"{'home':1,'alloc_node':0,'free_node':0,'count':20,'bytes':81920,'order':0}]");

	RUN(PAGES
	    " --cross-node --by stack,user_site,process,cgroup,reason,free_process,free_context,gfp");
	EXPECT_JSON("/pages/rows/0/stack/1", "'exerciser_alloc_pages'");
	EXPECT_JSON("/pages/rows/0/user_site", "'repeat'");
	EXPECT_JSON("/pages/rows/0/user_via", "'ioctl'");
	EXPECT_JSON("/pages/rows/0/user_dso", "'/tmp/exercise'");
	EXPECT_JSON("/pages/rows/0/comm", "'exercise'");
	EXPECT_JSON("/pages/rows/0/cgroup", "'/fixture'");
	EXPECT_JSON("/pages/rows/0/reason", "'requested'");
	EXPECT_JSON("/pages/rows/0/free_comm", "'consumer'");
	EXPECT_JSON("/pages/rows/0/free_context", "'task'");
	EXPECT_TRUE(strstr(json_at(m, "/pages/rows/0/gfp"), "__GFP_THISNODE"));

	RUN(PAGES " --time 6");
	EXPECT_JSON("/pages/summary/live/count", "100");
}

CASE(slab_objects)
{
	use(FIXTURES "/version-1.data");
	RUN("report --cache memnode_exerciser" INPUT);
	EXPECT_JSON("/slab/summary/allocated/bytes_requested", "6000");
	EXPECT_JSON("/slab/summary/cross_node/count", "10");
	EXPECT_JSON("/slab/summary/live/count", "50");
	EXPECT_JSON("/slab/rows/0/module", "'memnode_exerciser'");
}

CASE(a_file)
{
	use(FIXTURES "/version-1.data");
	RUN("report --by mapping,symbol,op --id " TABLE_ID INPUT);
	EXPECT_JSON("/access/rows/0/mapping", "'/tmp/table'");
	EXPECT_JSON("/access/rows/0/symbol", "'read_region'");
	EXPECT_JSON("/access/rows/0/op", "'Load'");
	EXPECT_JSON("/access/rows/0/cpu_node", "0");
	EXPECT_JSON("/access/rows/0/home", "1");
}

CASE(types_and_data_sources)
{
	use(FIXTURES "/version-1-pmu.data");
	RUN("layout shared" INPUT);
	EXPECT_JSON("/layout/size", "4096");
	EXPECT_JSON("/layout/count", "1200");
	EXPECT_JSON("/layout/members/1/offset", "64");
	EXPECT_JSON("/layout/members/1/count", "400");
	RUN("layout stats -i first");
	EXPECT_TEXT("8 8 limit long int 200/0 100%");
	EXPECT_REFUSAL(1, "layout dentry -i first",
		       "no sample in first fell in");

	RUN("lines -i first");
	EXPECT_TEXT("4 contended between nodes, 2 shared but only read");
	EXPECT_TEXT("False sharing");
	EXPECT_TEXT("HITM 100 remote");
	EXPECT_TEXT("write_hits sharing.c:");
}

TEST_HARNESS_MAIN
