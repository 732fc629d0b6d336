// SPDX-License-Identifier: GPL-2.0
/* Nodes and merged caches, from a made-up sysfs. */
#include "sources/sysfs.h"
#include "tool/harness.h"
#include "tool/sysfs_root.h"
#include "util/alloc.h"

static int read_topology(struct machine *m, struct error *error)
{
	int ret;

	topology_free(&m->snapshot.topology);
	ret = sysfs_read_topology(root, &m->snapshot.topology, error);
	remove_root();
	return ret;
}

CASE(sparse_and_odd_nodes)
{
	struct error error;

	make_root(
		"mkdir -p devices/system/node && cd devices/system/node &&"
		"node() { mkdir node$1 && echo $2 >node$1/cpulist &&"
		"printf 'Node %d MemTotal:  %d kB\\nNode %d MemFree: 0 kB\\n' $1 $3 $1 >node$1/meminfo; } &&"
		"echo 0-2,33 >online && node 0 0-1,4 2048 && node 2 3 0 && node 33 '' 4");
	ASSERT_EQ(0, read_topology(m, &error));

	machine_json(m, "");
	EXPECT_JSON(
		"/nodes/0",
		"{'node':0,'cpus':'0-1,4','memory_bytes':2097152,'free_bytes':0,'memoryless':false,'cpuless':false}");
	EXPECT_JSON("/nodes/1/node", "2");
	EXPECT_JSON("/nodes/1/memoryless", "true");
	EXPECT_JSON("/nodes/2/node", "33");
	EXPECT_JSON("/nodes/2/cpuless", "true");
}

CASE(a_kernel_without_numa_has_one_node)
{
	struct error error;

	make_root(
		"mkdir -p devices/system/cpu && echo 0-7 >devices/system/cpu/online");
	ASSERT_EQ(0, read_topology(m, &error));

	machine_json(m, "");
	EXPECT_JSON("/nodes/0/cpus", "'0-7'");
	EXPECT_JSON("/nodes/0/memoryless", "false");
	EXPECT_JSON("/nodes/1", "absent");
}

CASE(no_sysfs_is_an_error)
{
	struct error error;

	make_root("true");
	ASSERT_EQ(-1, read_topology(m, &error));
	EXPECT_NE(NULL, strstr(error.text, "devices/system/node"));
}

CASE(merged_caches)
{
	static const char *const names[] = { "gone", "alone", "own", "b" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		uint64_t cache = DESCRIBE(m, CACHE_GET, STR(NAME, names[i]));

		ROW(m, LIVE, SLAB, .count = i + 1,
		    .origin = DESCRIBE(m, ORIGIN_GET, U64(CACHE, cache)));
	}
	make_root(
		"mkdir -p kernel/slab && cd kernel/slab && mkdir own :64 :96 &&"
		"for name in c a b; do ln -s :64 $name; done && ln -s :96 alone");
	sysfs_resolve_caches(root, &m->snapshot, &m->names);
	remove_root();

	machine_json(m, "");
	EXPECT_JSON("/slab/rows/0/merged_with", "['a','c']");
	EXPECT_JSON("/slab/rows/1/merged_with", "[]");
	EXPECT_JSON("/slab/rows/2/merged_with", "[]");
	EXPECT_JSON("/slab/rows/3/merged_with", "null");

	machine_text(m, "--cache c", 80);
	EXPECT_TEXT("live b* - * b is merged with a, c");
}

TEST_HARNESS_MAIN
