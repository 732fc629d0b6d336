// SPDX-License-Identifier: GPL-2.0
#include <numaif.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "memory.h"
#include "util.h"

char *map_base_pages(size_t count)
{
	size_t size = count * page_bytes();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		die("cannot map %zu pages: %m", count);
	/* This fails only where there are no huge pages anyway. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

void touch_pages(char *memory, size_t count)
{
	size_t step = page_bytes();

	for (size_t i = 0; i < count; i++)
		__atomic_store_n(&memory[i * step], 1, __ATOMIC_RELAXED);
}

/* Moves the pages to @targets, if given, and counts those on @node. */
static int64_t locate(char *memory, size_t count, const int *targets, int node)
{
	void **pages = zalloc(count * sizeof(*pages));
	int *homes = zalloc(count * sizeof(*homes));
	int64_t found = 0;

	for (size_t i = 0; i < count; i++)
		pages[i] = memory + i * page_bytes();
	MUST(move_pages(0, count, pages, targets, homes, MPOL_MF_MOVE));
	for (size_t i = 0; i < count; i++)
		found += homes[i] == node;
	free(pages);
	free(homes);
	return found;
}

int64_t pages_on_node(char *memory, size_t count, int node)
{
	return locate(memory, count, NULL, node);
}

void move_pages_to(char *memory, size_t count, int node)
{
	int *targets = zalloc(count * sizeof(*targets));

	for (size_t i = 0; i < count; i++)
		targets[i] = node;
	if (locate(memory, count, targets, node) != (int64_t)count)
		die("not all pages moved to node %d", node);
	free(targets);
}

void drain_lru_batches(void)
{
	int target = 0;

	/* A request to move pages drains them first, even if it lists none. */
	MUST(move_pages(0, 0, NULL, &target, NULL, MPOL_MF_MOVE));
}

int64_t free_bytes(void)
{
	static const char *const labels[] = { "pages free", "count:" };
	int64_t pages = 0;
	char line[256];
	FILE *zones;

	write_file("/proc/sys/vm/stat_refresh", "1");
	zones = fopen("/proc/zoneinfo", "re");
	if (!zones)
		die("cannot read /proc/zoneinfo: %m");
	while (fgets(line, sizeof(line), zones)) {
		for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
			const char *found = strstr(line, labels[i]);

			if (found)
				pages += strtoll(found + strlen(labels[i]),
						 NULL, 10);
		}
	}
	fclose(zones);
	return pages * (int64_t)page_bytes();
}
