// SPDX-License-Identifier: GPL-2.0

#include <linux/mempolicy.h>
#include <linux/mmzone.h>
#include <linux/sched.h>
#include <linux/vmstat.h>

#include "compat.h"
#include "reason.h"

#define for_each_usable_zone(zone, placement)						\
	for (zone = NODE_DATA((placement)->local)->node_zones;				\
	     zone <= &NODE_DATA((placement)->local)->node_zones[gfp_zone((placement)->gfp)]; \
	     zone++)

/* Not only a memoryless node: one with no DMA32 zone, say, or with movable memory alone. */
static bool has_local_memory(const struct mn_placement *placement)
{
	struct zone *zone;

	if (!NODE_DATA(placement->local))
		return false;
	for_each_usable_zone(zone, placement)
		if (managed_zone(zone))
			return true;
	return false;
}

/* Whether the allocator's first pass, which stops at the low watermark, found no room. */
static bool local_memory_is_low(const struct mn_placement *placement, unsigned int order)
{
	struct zone *zone;

	for_each_usable_zone(zone, placement) {
		unsigned long needed = low_wmark_pages(zone) + mn_zone_highatomic(zone) +
				       zone->lowmem_reserve[gfp_zone(placement->gfp)] + BIT(order);

		if (!(placement->gfp & __GFP_MOVABLE))
			needed += zone_page_state(zone, NR_FREE_CMA_PAGES);
		/* Half of the way to the high mark allows for frees since the decision. */
		needed += (high_wmark_pages(zone) - low_wmark_pages(zone)) / 2;
		if (managed_zone(zone) && zone_page_state(zone, NR_FREE_PAGES) > needed)
			return false;
	}
	return true;
}

/* A task changes only its own policy, so the pointer holds while interrupts are off. */
static bool policy_chose(const struct mn_placement *placement)
{
#ifdef CONFIG_NUMA
	const struct mempolicy *policy = current->mempolicy;

	if (!policy || policy->mode == MPOL_LOCAL || !node_isset(placement->home, policy->nodes))
		return false;
	/* These two take the local node if they may, and others only when it is full. */
	if (policy->mode == MPOL_BIND || policy->mode == MPOL_PREFERRED_MANY)
		return !node_isset(placement->local, policy->nodes);
	return true;
#else
	return false;
#endif
}

static bool cpuset_chose(const struct mn_placement *placement)
{
#ifdef CONFIG_CPUSETS
	return !node_isset(placement->local, current->mems_allowed) &&
	       node_isset(placement->home, current->mems_allowed);
#else
	return false;
#endif
}

static bool task_chose(const struct mn_placement *placement)
{
	return placement->in_task && (policy_chose(placement) || cpuset_chose(placement));
}

/*
 * @named is the node that the caller asked for, where a hook knows it. The
 * tracepoint does not, nor a mapping's policy: when the local node had room,
 * one of those is likely, but so is a lack of large blocks.
 */
enum memnode_reason mn_page_reason(const struct mn_placement *placement, unsigned int order,
				   int named)
{
	if (!has_local_memory(placement))
		return MEMNODE_REASON_NO_LOCAL_MEMORY;
	if (named == placement->home || (placement->gfp & __GFP_THISNODE) || task_chose(placement))
		return MEMNODE_REASON_REQUESTED;
	if (local_memory_is_low(placement, order))
		return MEMNODE_REASON_ACCIDENT;
	return MEMNODE_REASON_UNKNOWN;
}

/* The slab tracepoints do give the node that was @named, so nothing is unknown. */
enum memnode_reason mn_slab_reason(const struct mn_placement *placement, int named)
{
	if (named == placement->home)
		return MEMNODE_REASON_REQUESTED;
	if (!has_local_memory(placement))
		return MEMNODE_REASON_NO_LOCAL_MEMORY;
	if (named == NUMA_NO_NODE && task_chose(placement))
		return MEMNODE_REASON_REQUESTED;
	return MEMNODE_REASON_ACCIDENT;
}
