/* SPDX-License-Identifier: GPL-2.0 */
/* One reading of a process's memory, and of what confines it. */
#ifndef MEMNODE_SOURCE_PLACEMENT_MEMORY_H
#define MEMNODE_SOURCE_PLACEMENT_MEMORY_H

#include "source/placement/nodes.h"

#define NO_REGION SIZE_MAX

struct process_memory {
	struct placement own; /* has only the regions, and the strings */
	struct region_range *ranges; /* by rising address */
	size_t nr_ranges;

	/* As in struct process_state. */
	const char *unavailable, *cgroup;
	struct policy policy;
	struct cpuset cpuset;
	struct value swapped;
};

/* Returns NULL if the process is gone, or is giving up its memory. */
struct process_memory *process_memory_read(pid_t pid, pid_t leader,
					   const struct cpu_map *map);
void process_memory_free(struct process_memory *memory);

/* The index in @memory->own.regions, or NO_REGION. */
size_t process_memory_find(const struct process_memory *memory,
			   uint64_t address);

/* Whether two readings, perhaps of different processes, mean the same memory. */
bool regions_are_same(const struct memory_region *a,
		      const struct memory_region *b);

/* Reads "bind=static:0-1" or the like, up to a blank. */
struct policy policy_parse(struct placement *placement, const char *text);

/* @status and @cgroups are the texts of those files of /proc; the second may be NULL. */
void cpuset_read(const char *status, const char *cgroups,
		 const struct cpu_map *map, struct placement *strings,
		 struct cpuset *cpuset);

/* Returns a new string, or NULL: the cgroup of v2. */
char *cgroup_path_in(const char *cgroups);

#endif
