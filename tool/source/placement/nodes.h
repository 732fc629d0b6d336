/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The nodes' memory, and the kernel's counters and settings for it. @root is the
 * directory that has "sys" and "proc"; it is empty for this machine.
 */
#ifndef MEMNODE_SOURCE_PLACEMENT_NODES_H
#define MEMNODE_SOURCE_PLACEMENT_NODES_H

#include "model/placement.h"

/* The node of each CPU. All zeros is an empty one. */
struct cpu_map {
	int *nodes;
	size_t count;
};

/*
 * Fills in the nodes and settings of an empty @placement, as they are now. A
 * node's @busy_time is that since boot. What cannot be read is left null.
 */
void nodes_read(const char *root, struct placement *placement);

struct value node_read_free(const char *root, int id);

/* The totals since boot. Returns 0 or an errno value. */
int vm_events_read(const char *root, struct value events[NR_VM_EVENTS]);

void cpu_map_init(struct cpu_map *map, const struct placement *placement);

static inline int cpu_map_node(const struct cpu_map *map, uint64_t cpu)
{
	return cpu < map->count ? map->nodes[cpu] : NO_NODE;
}

/* Adds the nodes of a list of CPUs. */
void cpu_map_nodes(const struct cpu_map *map, const char *cpus,
		   struct node_set *nodes);

#endif
