// SPDX-License-Identifier: GPL-2.0
/* Tries the cures for misplaced memory, the cheapest first. */
#include <string.h>

#include "analysis/misplacement.h"

/* From these sizes it is cheaper to move threads: free ones, and pinned ones. */
#define MANY_BYTES (1ULL << 30)
#define VERY_MANY_BYTES (16ULL << 30)

/* migratepages reaches only the pages that are mapped, and copies them all. */
static bool threads_are_cheaper(const struct misplacement *found)
{
	const bool pinned = !list_has(found->top.process->may_run,
				      found->top.home);

	return found->has_unmapped_part ||
	       patient_uses_device_on(&found->patient, found->top.home) ||
	       found->stake.bytes >= (pinned ? VERY_MANY_BYTES : MANY_BYTES);
}

/* Threads go to their memory only if most of it is there. */
static bool move_threads(struct diagnosis *cause,
			 const struct misplacement *found)
{
	const struct patient *patient = &found->patient;
	const uint64_t unmapped = found->top.region->mapped ?
					  0 :
					  found->stake.bytes;

	return (found->has_unmapped_part ||
		is_share(spread_on(&patient->bytes, cause->home) + unmapped,
			 spread_total(&patient->bytes) + unmapped, 50)) &&
	       cure_by_moving_threads(cause, patient, cause->home);
}

static bool evict(struct diagnosis *cause, const struct misplacement *found)
{
	return cure_by_eviction(cause, &found->patient, found->top.region,
				found->stake.bytes);
}

static void move_either(struct diagnosis *cause,
			const struct misplacement *found)
{
	if (threads_are_cheaper(found) && move_threads(cause, found))
		return;
	cause->obstacle = NO_OBSTACLE;
	if (!cure_by_moving_pages(cause, &found->patient, &found->homes))
		move_threads(cause, found);
}

/* The kernel promotes hot pages only if it can demote cold ones for them. */
static void cure_slow_tier(struct diagnosis *cause,
			   const struct misplacement *found)
{
	const struct vm_settings *settings =
		&found->patient.placement->settings;
	const struct value balancing = settings->numa_balancing;

	if (found->top.on_one_node && found->top.region->mapped &&
	    cure_by_moving_pages(cause, &found->patient, &found->homes))
		return;
	if (!found->top.region->mapped && evict(cause, found))
		return;
	if (cause->obstacle != OBSTACLE_EXITED && balancing.type &&
	    !(balancing.number & BALANCING_TIERING) &&
	    settings->demotion.number && !found->top.region->policy.nodes)
		cure_by_sysctl(cause, "kernel.numa_balancing",
			       balancing.number | BALANCING_TIERING);
}

/* taskset does not hold against a program or a daemon that sets the affinity. */
static void cure_hopping(struct diagnosis *cause,
			 const struct misplacement *found)
{
	const struct process_state *process = found->top.process;

	if (process->affinity_changes ||
	    (process->may_run && !strpbrk(process->may_run, ",-")))
		cause->obstacle = OBSTACLE_REPINNED;
	else
		cure_by_moving_threads(cause, &found->patient, cause->home);
}

/* No move of pages reaches a file that is not mapped. */
static void cure_confinement(struct diagnosis *cause,
			     const struct misplacement *found)
{
	const bool mapped = found->top.region->mapped;

	if (cause->confinement == CONFINED_BY_CPUSET &&
	    cure_by_cpuset(cause, &found->patient, &found->homes)) {
		if (!mapped)
			evict(cause, found);
		return;
	}
	if (!move_threads(cause, found) && found->top.on_one_node && mapped)
		cure_by_moving_pages(cause, &found->patient, &found->homes);
}

void choose_cure(struct diagnosis *cause, const struct misplacement *found)
{
	const struct patient *patient = &found->patient;
	const struct memory_region *region = found->top.region;

	switch (found->top.kind) {
	case FINDING_BOUND_AWAY:
		cure_confinement(cause, found);
		return;
	case FINDING_HUGETLB_POOL:
		if (!cure_by_growing_pool(cause, patient, &found->homes,
					  region->hugetlb_size,
					  found->hugetlb_bytes))
			move_threads(cause, found);
		return;
	case FINDING_SLOW_TIER:
		cure_slow_tier(cause, found);
		return;
	case FINDING_THREAD_HOPPING:
		cure_hopping(cause, found);
		return;
	case FINDING_HUGE_PAGE_SHARING:
	case FINDING_FIRST_TOUCH:
		return;
	default:
		if (region->mapped)
			move_either(cause, found);
		else if (!evict(cause, found))
			move_threads(cause, found);
	}
}
