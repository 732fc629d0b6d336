/* SPDX-License-Identifier: GPL-2.0 */
/* The busy network and block devices that belong to a node. */
#ifndef MEMNODE_SOURCE_PLACEMENT_DEVICES_H
#define MEMNODE_SOURCE_PLACEMENT_DEVICES_H

#include "source/placement/processes.h"

/* Their counts as the open window began. All zeros is none. */
struct devices {
	struct counted_device *items;
	size_t count;
	uint64_t time;
};

/*
 * Adds those that were busy to @placement, unless that is NULL, and begins the
 * next window. @root is as for nodes_read().
 */
void devices_read(struct devices *devices, const char *root,
		  const struct cpu_map *map, struct placement *placement);

/* Finds which of the placement's processes use its devices. */
void devices_find_users(struct placement *placement,
			const struct processes *processes);

void devices_free(struct devices *devices);

#endif
