// SPDX-License-Identifier: GPL-2.0
#include "source/where/areas.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "os/proc.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"

static void add_area(struct areas *areas, char *line)
{
	struct proc_mapping mapping;

	if (!proc_maps_parse(line, &mapping))
		return;
	*array_push(areas->items, areas->count) = (struct area){
		.start = mapping.start,
		.end = mapping.end,
		.name = xstrcopy(mapping.path[0] ? mapping.path : "[anon]"),
		.has_file = mapping.device,
	};
}

/* Blanks and equals signs in a file's name are escaped, so cannot mislead. */
static void read_counts(struct area *area, const char *line, uint64_t page_size)
{
	uint64_t kib = 0, anonymous = 0, unit;

	file_field(line, " kernelpagesize_kB=", &kib);
	file_field(line, " anon=", &anonymous);
	unit = kib * 1024 / page_size;
	area->counted = true;
	area->anonymous_pages = anonymous * unit;
	area->mapped_elsewhere = strstr(line, " mapmax=");

	while ((line = strstr(line, " N"))) {
		uint64_t node, pages;

		line += strlen(" N");
		if (parse_digits(&line, MAX_NODES - 1, &node) &&
		    *line++ == '=' && parse_digits(&line, UINT64_MAX, &pages))
			spread_add(&area->mapped, (int)node, pages * unit);
	}
}

/* Both files are in the order of addresses. */
static int count_areas(struct areas *areas, uint64_t page_size)
{
	char *text = file_read("/proc/%d/numa_maps", areas->tid);
	size_t next = 0;

	if (!text)
		return errno;
	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		uint64_t start = strtoull(line, NULL, 16);

		while (next < areas->count && areas->items[next].start < start)
			next++;
		if (next < areas->count && areas->items[next].start == start)
			read_counts(&areas->items[next++], line, page_size);
	}
	free(text);
	return 0;
}

static int list_areas(struct areas *areas, pid_t tid)
{
	char *text = file_read("/proc/%d/maps", tid);

	if (!text)
		return errno;
	areas->tid = tid;
	for (char *rest = text; rest;)
		add_area(areas, strsep(&rest, "\n"));
	free(text);
	return 0;
}

static bool try_thread(void *context, pid_t tid)
{
	struct areas *areas = context;

	list_areas(areas, tid);
	return !areas->count;
}

int areas_read(pid_t pid, uint64_t page_size, struct areas *areas)
{
	int code = list_areas(areas, pid);

	if (!code && !areas->count) {
		char *threads = xformat("/proc/%d/task", pid);

		proc_for_each_id(threads, try_thread, areas);
		free(threads);
	}
	return areas->count ? count_areas(areas, page_size) : code;
}

void areas_free(struct areas *areas)
{
	for (size_t i = 0; i < areas->count; i++) {
		free(areas->items[i].name);
		spread_free(&areas->items[i].mapped);
	}
	free(areas->items);
}
