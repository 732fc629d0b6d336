// SPDX-License-Identifier: GPL-2.0
/* Weighs the part of a region that lies away from its users, and gives it one cause. */
#include <sys/param.h>

#include "analysis/misplacement.h"

/* A program's own file must have this share of the samples to count as data. */
#define MIN_PROGRAM_DATA_PERCENT 5

/* Threads run on one node if it has this share of their time. */
#define ONE_NODE_PERCENT 80

/* Of a region's samples, so many are remote if threads hop or share huge pages. */
#define MIN_MIXED_PERCENT 15

static bool is_hopping(const struct process_state *process)
{
	return process->hopping_time &&
	       is_share(process->hopping_time, process->cpu_time, 50);
}

/* The threads that run decide; if none does, those that sleep. */
static void find_users(const struct causes *causes, struct verdict *verdict,
		       struct spread *users)
{
	const struct memory_region *region = verdict->region;
	struct spread sleeping = {};

	for_each_item(pid, region->users, region->nr_users) {
		const struct process_state *process =
			placement_process(causes->placement, *pid);

		if (!process)
			continue;
		if (!verdict->process ||
		    process->cpu_time > verdict->process->cpu_time)
			verdict->process = process;
		spread_merge(users, &process->ran_on);
		spread_merge(&sleeping, &process->threads);
	}
	if (!users->count)
		spread_merge(users, &sleeping);
	spread_free(&sleeping);
}

/* A file can move by itself, so only its own readers count. */
static void prefer_readers(const struct memory_region *file,
			   struct spread *users)
{
	struct spread readers = {};

	for_each_item(use, file->uses, file->nr_uses)
		spread_add(&readers, use->cpu_node, use->samples);
	if (spread_total(&readers) >= MIN_HOT_SAMPLES) {
		spread_free(users);
		spread_merge(users, &readers);
	}
	spread_free(&readers);
}

/* A policy that includes the users' node is a choice, and so is faster memory. */
static bool is_away(const struct placement *placement,
		    const struct verdict *verdict, int cpu_node, int home)
{
	const struct policy *policy = &verdict->region->policy;
	const int local = local_memory_of(placement, cpu_node);
	const int tier = compare_tiers(placement, home, local);

	if (home == local || home == NO_NODE || tier < 0)
		return false;
	/* A node without memory may have several that are equally near. */
	if (local != cpu_node && !tier &&
	    !locality_gain(placement, cpu_node, home))
		return false;
	if (!list_has(policy->nodes, home))
		return true;
	return !list_has(policy->nodes, local) &&
	       node_has_cpus(placement_node(placement, home));
}

static void weigh_use(const struct placement *placement,
		      const struct region_use *use, struct stake *stake)
{
	const double gain = locality_gain(placement, use->cpu_node, use->home);

	if (use->is_code) {
		stake->code_samples += use->samples;
		stake->code_uncached += use->uncached;
		stake->code_gain += gain * (double)use->uncached;
	} else if (is_share(use->uncached, use->samples, 25)) {
		stake->samples += use->samples;
		stake->uncached += use->uncached;
		stake->gain += gain * (double)use->samples;
	}
}

/*
 * Only samples show where a file is that nobody maps. It has at least the pages
 * that they hit, and at most all that those nodes have cached.
 */
static uint64_t estimate_cached(const struct placement *placement,
				const struct verdict *verdict)
{
	const struct memory_region *file = verdict->region;
	const uint64_t by_share = (uint64_t)((double)file->size.number *
					     (double)verdict->stake.samples /
					     (double)verdict->all_samples);
	uint64_t pages = 0, cached = 0;

	for_each_item(use, file->uses, file->nr_uses)
		pages += node_set_has(&verdict->homes, use->home) ? use->pages :
								    0;
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		if (node_set_has(&verdict->homes, node->id))
			cached += node->memory[MEMORY_CACHE].number +
				  node->memory[MEMORY_SHARED].number;
	}
	if (!file->size.type)
		return pages * placement->settings.page_size.number;
	return cached ? MIN(by_share, cached) : by_share;
}

/* Every program reads its constants from wherever the page cache has them. */
static bool has_only_constants(const struct verdict *verdict)
{
	const struct memory_region *region = verdict->region;
	bool is_program = false;

	for_each_item(use, region->uses, region->nr_uses)
		is_program |= use->is_code;
	return region->kind == REGION_FILE && (is_program || !region->device) &&
	       !is_share(verdict->stake.uncached, verdict->family->samples,
			 MIN_PROGRAM_DATA_PERCENT);
}

static void weigh(const struct placement *placement, struct verdict *verdict)
{
	const struct memory_region *region = verdict->region;
	struct stake *stake = &verdict->stake;
	struct spread by_samples = {}, by_bytes = {};

	for_each_item(use, region->uses, region->nr_uses) {
		const int local = local_memory_of(placement, use->cpu_node);

		verdict->all_samples += use->is_code ? 0 : use->samples;
		if (!is_away(placement, verdict, use->cpu_node, use->home) ||
		    (verdict->on_one_node && local != verdict->node))
			continue;
		weigh_use(placement, use, stake);
		spread_add(&by_samples, use->home, use->uncached);
		if (use->home != verdict->node)
			node_set_add(&verdict->homes, use->home);
	}
	for_each_share(share, &region->bytes) {
		if (!is_away(placement, verdict, verdict->cpu_node,
			     share->node))
			continue;
		stake->bytes += share->amount;
		stake->bytes_at_start += spread_on(&region->bytes_at_start,
						   share->node);
		spread_add(&by_bytes, share->node, share->amount);
		node_set_add(&verdict->homes, share->node);
	}
	if (has_only_constants(verdict)) {
		stake->samples = stake->uncached = 0;
		stake->gain = 0;
	}
	if (!region->mapped && verdict->all_samples)
		stake->bytes = estimate_cached(placement, verdict);
	verdict->home = spread_top(by_samples.count ? &by_samples : &by_bytes);
	spread_free(&by_samples);
	spread_free(&by_bytes);
}

/* Among many nodes none has a large share, so each is set against the first. */
static bool allows_a_user(const struct placement *placement, const char *nodes,
			  const struct spread *users)
{
	const uint64_t most = spread_on(users, spread_top(users));

	for_each_share(share, users) {
		if (is_share(share->amount, most + share->amount,
			     100 - ONE_NODE_PERCENT) &&
		    list_has(nodes, local_memory_of(placement, share->node)))
			return true;
	}
	return false;
}

/* Whoever reads a file first places it, whatever binds its later readers. */
static enum confinement find_confinement(const struct placement *placement,
					 const struct verdict *verdict,
					 const struct spread *users)
{
	const char *mems = verdict->process->cpuset.mems;
	const char *nodes = verdict->region->policy.nodes;

	if (list_has(mems, verdict->home) &&
	    !allows_a_user(placement, mems, users))
		return CONFINED_BY_CPUSET;
	if (list_has(nodes, verdict->home) &&
	    !allows_a_user(placement, nodes, users))
		return CONFINED_BY_POLICY;
	return NOT_CONFINED;
}

/* Neighbouring samples come from one node far more often than by chance. */
static bool splits_huge_pages(const struct verdict *verdict)
{
	const struct huge_sharing *sharing = &verdict->region->sharing;

	return verdict->region->policy.mode != POLICY_INTERLEAVE &&
	       sharing->expected_switches >= MIN_HOT_SAMPLES &&
	       sharing->switches * 2 < sharing->expected_switches &&
	       is_share(sharing->remote_samples, verdict->all_samples,
			MIN_MIXED_PERCENT) &&
	       is_share(sharing->remote_samples, verdict->stake.samples, 50);
}

static bool lacks_huge_pages(const struct placement *placement,
			     const struct verdict *verdict)
{
	const uint64_t size = verdict->region->hugetlb_size;
	const struct huge_pool *pool =
		node_pool(placement_node(placement, verdict->node), size);

	return size &&
	       (!pool || pool->free_pages * size < verdict->stake.bytes);
}

/* A busy server's nodes are all full of cache, so look for actual spills too. */
static bool has_spilled(const struct placement *placement,
			const struct verdict *verdict)
{
	const struct node_state *node = placement_node(placement,
						       verdict->node);
	const uint64_t largest_page = MAX(placement->settings.thp_size.number,
					  placement->settings.page_size.number);

	return node_is_full(node) &&
	       (!node->spilled.type ||
		(double)node->spilled.number * (double)largest_page >=
			(double)verdict->stake.bytes / 2);
}

static enum finding_kind cause_on_one_node(const struct placement *placement,
					   const struct verdict *verdict)
{
	const struct node_state *node = placement_node(placement,
						       verdict->node);

	if (verdict->region->kind == REGION_FILE) {
		/* A file that is larger than the node must lie partly elsewhere. */
		uint64_t size = MAX(verdict->region->size.number,
				    spread_total(&verdict->region->bytes));

		return size <= node_room_after_reclaim(node) ||
				       !node_is_full(node) ||
				       is_share(verdict->stake.bytes, size,
						90) ?
			       FINDING_REMOTE_FILE :
			       NR_FINDING_KINDS;
	}
	if (lacks_huge_pages(placement, verdict))
		return FINDING_HUGETLB_POOL;
	if (!has_spilled(placement, verdict))
		return FINDING_LEFT_BEHIND;
	/* The same goes for a family that fills the node by itself. */
	return is_share(spread_on(&verdict->family->bytes, verdict->node),
			node->total.number -
				node->memory[MEMORY_HUGETLB].number,
			60) ?
		       NR_FINDING_KINDS :
		       FINDING_NODE_FULL;
}

/* Without samples: several nodes run its users, and one has nearly all of it. */
static bool looks_first_touched(struct verdict *verdict,
				const struct spread *users)
{
	const struct memory_region *region = verdict->region;
	const int home = spread_top(&region->bytes);

	if (region->kind == REGION_FILE || region->policy.nodes ||
	    !is_share(spread_on(&region->bytes, home),
		      spread_total(&region->bytes), 90))
		return false;
	verdict->home = home;
	verdict->stake.bytes = spread_on(&region->bytes, home);
	for_each_share(share, users) {
		if (share->node != home && verdict->node == home)
			verdict->node = share->node;
	}
	return true;
}

static enum finding_kind find_cause(const struct placement *placement,
				    struct verdict *verdict,
				    const struct spread *users)
{
	const struct memory_region *region = verdict->region;

	verdict->confinement = find_confinement(placement, verdict, users);
	if (verdict->confinement)
		return FINDING_BOUND_AWAY;
	if (compare_tiers(placement, verdict->home, verdict->node) > 0)
		return FINDING_SLOW_TIER;
	if (verdict->on_one_node)
		return verdict->home == NO_NODE ?
			       NR_FINDING_KINDS :
			       cause_on_one_node(placement, verdict);

	if (region->kind != REGION_FILE && is_hopping(verdict->process) &&
	    region->policy.mode != POLICY_INTERLEAVE) {
		verdict->stake.bytes = spread_total(&region->bytes);
		verdict->home = spread_top(&region->bytes);
		return is_share(verdict->stake.samples, verdict->all_samples,
				MIN_MIXED_PERCENT) ?
			       FINDING_THREAD_HOPPING :
			       NR_FINDING_KINDS;
	}
	if (splits_huge_pages(verdict)) {
		verdict->stake.bytes = spread_total(&region->bytes);
		return FINDING_HUGE_PAGE_SHARING;
	}
	if (!placement->sampled && looks_first_touched(verdict, users))
		return FINDING_FIRST_TOUCH;
	return NR_FINDING_KINDS;
}

static bool are_local_to(const struct placement *placement,
			 const struct spread *users, int node)
{
	uint64_t local = 0;

	for_each_share(share, users) {
		if (local_memory_of(placement, share->node) == node)
			local += share->amount;
	}
	return is_share(local, spread_total(users), ONE_NODE_PERCENT);
}

struct verdict judge_region(const struct causes *causes,
			    const struct memory_region *region)
{
	const struct placement *placement = causes->placement;
	struct verdict verdict = { region, .kind = NR_FINDING_KINDS };
	struct spread users = {};

	find_users(causes, &verdict, &users);
	if (region->kind == REGION_FILE)
		prefer_readers(region, &users);
	verdict.cpu_node = spread_top(&users);
	verdict.node = local_memory_of(placement, verdict.cpu_node);
	if (verdict.process && verdict.node != NO_NODE) {
		verdict.family = workloads_family_of(&causes->report->workloads,
						     placement,
						     verdict.process->pid);
		verdict.on_one_node = are_local_to(placement, &users,
						   verdict.node);
		weigh(placement, &verdict);
		verdict.kind = find_cause(placement, &verdict, &users);
	}
	spread_free(&users);
	return verdict;
}
