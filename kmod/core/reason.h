/* SPDX-License-Identifier: GPL-2.0 */
/* Why memory is not on the node of the CPU that allocated it. Call with interrupts off. */
#ifndef MN_REASON_H
#define MN_REASON_H

#include <linux/gfp.h>

#include "../uapi/memnode.h"

struct mempolicy;

/**
 * struct mn_placement - a remote allocation
 * @local: the CPU's node
 * @home: the memory's
 * @gfp: the request's flags
 * @in_task: the current task's policy and cpuset applied
 */
struct mn_placement {
	int local;
	int home;
	gfp_t gfp;
	bool in_task;
};

/* The allocator's counts of NUMA events in some zones, as one CPU saw them last. */
struct mn_numa_events {
	struct mn_zone_events {
		const struct zone *zone;
		u32 hits, misses;
	} zones[64];
};

void mn_numa_events_read(struct mn_numa_events *seen);

/* In place of a node that was named: the page came from the hugetlb pool, not from a zone. */
#define MN_FROM_POOL (-2)

enum memnode_reason mn_page_reason(struct mn_numa_events *seen,
				   const struct mn_placement *placement, const struct page *page,
				   unsigned int order, int named);
bool mn_policy_chose(const struct mempolicy *policy, int local, int home);
enum memnode_reason mn_slab_reason(const struct mn_placement *placement, int named);

#endif
