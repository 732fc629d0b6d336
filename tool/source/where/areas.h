/* SPDX-License-Identifier: GPL-2.0 */
/* A process's mappings, and what /proc/PID/numa_maps counts in each. */
#ifndef MEMNODE_SOURCE_WHERE_AREAS_H
#define MEMNODE_SOURCE_WHERE_AREAS_H

#include "model/placement.h"

struct area {
	uint64_t start, end;
	char *name;
	bool has_file;

	/* False if the mapping changed while it was being read. */
	bool counted;
	struct spread mapped;
	uint64_t anonymous_pages;
	bool mapped_elsewhere; /* some of the pages are */
};

struct areas {
	pid_t tid; /* a thread that lives, as the leader may not */
	struct area *items;
	size_t count;
};

/*
 * Returns 0 or an errno value. A kernel thread or a zombie has no areas. Call
 * areas_free() in any case.
 */
int areas_read(pid_t pid, uint64_t page_size, struct areas *areas);
void areas_free(struct areas *areas);

#endif
