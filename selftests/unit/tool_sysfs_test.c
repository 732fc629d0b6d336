// SPDX-License-Identifier: GPL-2.0
/* Nodes and merged caches, from a made-up sysfs. */
#include "os/sysfs.h"
#include "tool/harness.h"
#include "tool/sysfs_root.h"
#include "resolve/types/slab_aliases.h"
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
	slab_aliases_read(root, &m->snapshot, &m->names);
	remove_root();

	machine_json(m, "");
	EXPECT_JSON("/slab/rows/0/merged_with", "['a','c']");
	EXPECT_JSON("/slab/rows/1/merged_with", "[]");
	EXPECT_JSON("/slab/rows/2/merged_with", "[]");
	EXPECT_JSON("/slab/rows/3/merged_with", "null");

	machine_text(m, "--cache c", 80);
	EXPECT_TEXT("live :64* - * :64 is one cache for b, a, c");
}

static uint64_t origin_in(struct machine *m, uint64_t cache, const char *site)
{
	uint64_t frame = DESCRIBE(m, FRAME_GET, STR(NAME, site));

	return DESCRIBE(m, ORIGIN_GET, U64(CACHE, cache), U64(FRAME, frame),
			U32(REASON, MEMNODE_REASON_ACCIDENT));
}

static void resolve_merged(struct machine *m)
{
	make_root(
		"mkdir -p kernel/slab && cd kernel/slab && mkdir :40 && for name in "
		"Acpi-Namespace lsm_file_cache ext4_io_end_cache io_end; do ln -s :40 $name; done");
	row_table_move(&m->accesses, &m->snapshot);
	snapshot_resolve(&m->snapshot, &m->names);
	slab_aliases_read(root, &m->snapshot, &m->names);
	slab_aliases_resolve(&m->snapshot, &m->names);
	remove_root();
}

CASE(the_site_chooses_among_a_merged_caches_names)
{
	static const char *const sites[] = {
		"security_file_alloc", "new_io_end",	  "acpi_ns_create_node",
		"ext4_init_io_end",    "new_io_endpoint",
	};
	uint64_t cache = DESCRIBE(m, CACHE_GET, STR(NAME, "Acpi-Namespace"));

	for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
		ROW(m, LIVE, SLAB, .count = (100 >> 2 * i) ?: 1,
		    .origin = origin_in(m, cache, sites[i]));
	resolve_merged(m);

	machine_json(m, "--by cache");
	EXPECT_JSON("/slab/rows/0/cache", "'lsm_file_cache'");
	EXPECT_JSON("/slab/rows/0/merged_with",
		    "['Acpi-Namespace','ext4_io_end_cache','io_end']");
	EXPECT_JSON("/slab/rows/0/merged_as", "absent");
	EXPECT_JSON("/slab/rows/1/cache", "'io_end'");
	EXPECT_JSON("/slab/rows/2/cache", "'Acpi-Namespace'");
	EXPECT_JSON("/slab/rows/2/merged_as", "absent");
	/* Two names fit the one, and none the other. */
	EXPECT_JSON("/slab/rows/3/count", "2");
	EXPECT_JSON("/slab/rows/3/cache", "'Acpi-Namespace'");
	EXPECT_JSON("/slab/rows/3/merged_as", "':40'");

	machine_text(m, "--cache Acpi-*", 100);
	EXPECT_TEXT("lsm_file_cache* security_file_alloc");
	EXPECT_TEXT(":40* new_io_endpoint");
	machine_json(m, "--cache :40 --site new_io_endpoint");
	EXPECT_JSON("/slab/rows/0/count", "1");
}

static void keep_remote_objects(struct machine *m, uint64_t origin)
{
	ROW(m, ALLOC, SLAB, .home = 1, .count = 2000, .origin = origin);
	ROW(m, LIVE, SLAB, .home = 1, .count = 2000, .origin = origin);
}

CASE(samples_and_findings_name_what_the_site_means)
{
	uint64_t cache = DESCRIBE(m, CACHE_GET, STR(NAME, "Acpi-Namespace"));
	uint64_t origin = origin_in(m, cache, "security_file_alloc");

	SAMPLES(m, 9, 0, U32(HOME, 0), U64(ORIGIN, origin), U64(CACHE, cache));
	SAMPLES(m, 4, 0, U32(HOME, 0), U64(CACHE, cache));
	keep_remote_objects(m, origin);
	resolve_merged(m);

	machine_json(m, "--access --by cache");
	EXPECT_JSON("/access/rows/0/cache", "'lsm_file_cache'");
	EXPECT_JSON("/access/rows/1/merged_as", "':40'");
	machine_text(m, "", 100);
	EXPECT_TEXT("/sys/kernel/slab/lsm_file_cache/");
}

CASE(a_finding_claims_no_name_that_the_site_does_not_tell)
{
	uint64_t cache = DESCRIBE(m, CACHE_GET, STR(NAME, "Acpi-Namespace"));

	keep_remote_objects(m, origin_in(m, cache, "mempool_alloc_slab"));
	resolve_merged(m);
	machine_text(m, "", 100);
	EXPECT_TEXT("in cache :40");
}

TEST_HARNESS_MAIN
