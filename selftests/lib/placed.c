// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "memory.h"
#include "nodes.h"
#include "placed.h"
#include "util.h"

#define PAGEMAP_PFN_MASK ((1ULL << 55) - 1)

void bind_to_node(void *memory, size_t bytes, int node)
{
	struct bitmask *nodes = numa_allocate_nodemask();

	numa_bitmask_setbit(nodes, node);
	MUST(mbind(memory, bytes, MPOL_BIND, nodes->maskp, nodes->size + 1, 0));
	numa_free_nodemask(nodes);
}

char *pages_at_home(size_t count, int node)
{
	char *memory = map_base_pages(count);

	bind_to_node(memory, count * page_bytes(), node);
	touch_pages(memory, count);
	return memory;
}

void touch_on_node(char *memory, size_t count, int node)
{
	set_policy(MPOL_BIND, node);
	touch_pages(memory, count);
	set_policy(MPOL_DEFAULT, 0);
}

char *huge_page_at_home(int node)
{
	static const char rollup[] = "/proc/self/smaps_rollup";
	char *memory = map_base_pages(2 * HUGE_BYTES / page_bytes());
	uint64_t before = read_number(rollup, "AnonHugePages:");

	memory += -(uintptr_t)memory % HUGE_BYTES;
	madvise(memory, HUGE_BYTES, MADV_HUGEPAGE);
	bind_to_node(memory, HUGE_BYTES, node);
	touch_pages(memory, 1);
	return read_number(rollup, "AnonHugePages:") > before ? memory : NULL;
}

uint64_t set_hugetlb_pool(int node, uint64_t pages)
{
	char path[PATH_MAX];
	uint64_t old;

	snprintf(
		path, sizeof(path),
		"/sys/devices/system/node/node%d/hugepages/hugepages-%lukB/nr_hugepages",
		node, HUGE_BYTES / 1024);
	old = read_number(path, "");
	write_file(path, "%" PRIu64, pages);
	return old;
}

int64_t pfn_of(const void *address)
{
	int map = (int)MUST(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
	uint64_t entry, index = (uintptr_t)address / page_bytes();

	MUST(pread(map, &entry, sizeof(entry), (off_t)(index * sizeof(entry))));
	close(map);
	return (int64_t)(entry & PAGEMAP_PFN_MASK);
}
