// SPDX-License-Identifier: GPL-2.0
/*
 * Finds memory that lies away from its users, and why. Each region gets one
 * cause. The regions of a family that have the same cause form a case, which is a
 * finding if enough is at stake.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/causes.h"

/* Threads run on one node if it has this share of their time. */
#define ONE_NODE_PERCENT 80

/* The least for a case that samples show to be hot. */
#define MIN_HOT_SAMPLES 20
#define MIN_HOT_PERMILLE 5 /* of its family's samples */
#define MIN_HOT_BYTES (4 << 20)

/* Only a part of the time in a page of code goes to fetching it. */
#define MIN_CODE_SAMPLES 200
#define MIN_CODE_PERCENT 20
#define CODE_DISCOUNT 4

/* The least for a case that has no samples to go by. */
#define MIN_UNSAMPLED_BYTES (16 << 20)
#define MIN_UNSAMPLED_PERCENT 10 /* of its family's memory */
#define MIN_BUSY_PERCENT 5 /* of a CPU; without a scope */
#define MIN_BRIEF_TIME (NSEC_PER_SEC / 2) /* of a process that came or went */

/* A family with fewer samples is too idle to show that memory is cold. */
#define MIN_FAMILY_SAMPLES 100

/* Of a region's samples, so many are remote if threads hop or share huge pages. */
#define MIN_MIXED_PERCENT 15

/* From these sizes it is cheaper to move threads: free ones, and pinned ones. */
#define MANY_BYTES (1ULL << 30)
#define VERY_MANY_BYTES (16ULL << 30)

/* What is at stake in a region, or in all of a case's. */
struct stake {
	uint64_t bytes, bytes_at_start; /* away from the users */
	uint64_t samples, uncached; /* remote ones, of data */
	uint64_t code_samples, code_uncached;
	double gain; /* in samples */
};

struct verdict {
	const struct memory_region *region;
	const struct process_state *process; /* its busiest user */
	const struct workload *family;
	enum finding_kind kind; /* NR_FINDING_KINDS for none */
	enum confinement confinement;
	int node, home; /* local for the users, and the main other one */
	bool on_one_node;
	struct node_set homes;
	struct stake stake;
	uint64_t all_samples; /* of data in the region */
};

struct misplacement {
	struct verdict top; /* of the region with the most at stake */
	struct stake stake;
	struct node_set homes;
	struct patient patient;
	uint64_t hugetlb_bytes;
	bool has_segment, has_unmapped_part;
	enum doubt doubt;
	bool raised;
};

static bool is_share(uint64_t part, uint64_t whole, unsigned int percent)
{
	return (double)part * 100 >= (double)whole * percent;
}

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
		    const struct verdict *verdict, int local, int home)
{
	const struct policy *policy = &verdict->region->policy;
	const int tier = compare_tiers(placement, home, local);

	if (home == local || home == NO_NODE || tier < 0)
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
		stake->gain += gain * (double)use->uncached / CODE_DISCOUNT;
	} else if (is_share(use->uncached, use->samples, 25)) {
		stake->samples += use->samples;
		stake->uncached += use->uncached;
		stake->gain += gain * (double)use->samples;
	}
}

static void weigh(const struct placement *placement, struct verdict *verdict)
{
	const struct memory_region *region = verdict->region;
	struct stake *stake = &verdict->stake;
	struct spread by_samples = {}, by_bytes = {};

	for_each_item(use, region->uses, region->nr_uses) {
		const int local = local_memory_of(placement, use->cpu_node);

		verdict->all_samples += use->is_code ? 0 : use->samples;
		if (!is_away(placement, verdict, local, use->home) ||
		    (verdict->on_one_node && local != verdict->node))
			continue;
		weigh_use(placement, use, stake);
		spread_add(&by_samples, use->home, use->uncached);
		if (use->home != verdict->node)
			node_set_add(&verdict->homes, use->home);
	}
	for_each_share(share, &region->bytes) {
		if (!is_away(placement, verdict, verdict->node, share->node))
			continue;
		stake->bytes += share->amount;
		stake->bytes_at_start += spread_on(&region->bytes_at_start,
						   share->node);
		spread_add(&by_bytes, share->node, share->amount);
		node_set_add(&verdict->homes, share->node);
	}
	/* Only samples show where a file is that nobody maps. */
	if (!region->mapped && verdict->all_samples)
		stake->bytes = (uint64_t)((double)region->size.number *
					  (double)stake->samples /
					  (double)verdict->all_samples);
	verdict->home = spread_top(by_samples.count ? &by_samples : &by_bytes);
	spread_free(&by_samples);
	spread_free(&by_bytes);
}

static bool allows_a_user(const struct placement *placement, const char *nodes,
			  const struct spread *users)
{
	for_each_share(share, users) {
		if (is_share(share->amount, spread_total(users),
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

/*
 * A program that was seen to start, touch its memory on one node and use it from
 * another thread's, and that has now ended, can only be helped in its code.
 */
static bool is_left_to_first_touch(const struct verdict *verdict)
{
	const struct process_state *process = verdict->process;

	return verdict->kind == FINDING_LEFT_BEHIND && process->started &&
	       process->exited && verdict->family->nr_threads > 1 &&
	       spread_on(&verdict->family->threads, verdict->home);
}

static struct verdict judge(const struct causes *causes,
			    const struct memory_region *region)
{
	const struct placement *placement = causes->placement;
	struct verdict verdict = { region, .kind = NR_FINDING_KINDS };
	struct spread users = {};

	find_users(causes, &verdict, &users);
	if (region->kind == REGION_FILE)
		prefer_readers(region, &users);
	verdict.node = local_memory_of(placement, spread_top(&users));
	if (verdict.process && verdict.node != NO_NODE) {
		verdict.family = workloads_family_of(&causes->report->workloads,
						     placement,
						     verdict.process->pid);
		verdict.on_one_node =
			is_share(spread_on(&users, spread_top(&users)),
				 spread_total(&users), ONE_NODE_PERCENT);
		weigh(placement, &verdict);
		verdict.kind = find_cause(placement, &verdict, &users);
	}
	spread_free(&users);
	return verdict;
}

static void stake_add(struct stake *sum, const struct stake *stake)
{
	sum->bytes += stake->bytes;
	sum->bytes_at_start += stake->bytes_at_start;
	sum->samples += stake->samples;
	sum->uncached += stake->uncached;
	sum->code_samples += stake->code_samples;
	sum->code_uncached += stake->code_uncached;
	sum->gain += stake->gain;
}

static void node_set_merge(struct node_set *set, const struct node_set *more)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] |= more->words[i];
}

/* Threads that are on no one node are one case, whichever node leads. */
static bool is_same_case(const struct verdict *a, const struct verdict *b)
{
	return a->kind == b->kind && a->family == b->family &&
	       a->confinement == b->confinement &&
	       a->region->mapped == b->region->mapped &&
	       (a->node == b->node || (!a->on_one_node && !b->on_one_node)) &&
	       (a->region->mapped || a->region == b->region);
}

static void case_add(struct misplacement *found, const struct verdict *verdict)
{
	const struct memory_region *region = verdict->region;
	const struct stake *top = &found->top.stake;

	if ((COMPARE(verdict->stake.uncached, top->uncached) ?:
		     COMPARE(verdict->stake.code_uncached, top->code_uncached) ?:
		     COMPARE(verdict->stake.bytes, top->bytes)) > 0)
		found->top = *verdict;
	stake_add(&found->stake, &verdict->stake);
	node_set_merge(&found->homes, &verdict->homes);
	for_each_item(pid, region->users, region->nr_users) {
		const struct process_state *user =
			placement_process(found->patient.placement, *pid);

		/* Everybody maps the libraries. */
		if (user && (region->kind != REGION_FILE ||
			     user->leader == verdict->process->leader))
			patient_add(&found->patient, *pid);
	}
	if (region->hugetlb_size)
		found->hugetlb_bytes += verdict->stake.bytes;
	if (region->kind != REGION_SHARED ||
	    verdict->stake.bytes < MIN_HOT_BYTES)
		return;
	found->has_segment = true;
	found->has_unmapped_part |= !is_share(spread_total(&region->bytes),
					      region->size.number, 50);
}

static enum doubt find_doubt(const struct placement *placement,
			     const struct workload *family)
{
	if (!placement->sampled)
		return DOUBT_UNSAMPLED;
	if (family->samples < MIN_FAMILY_SAMPLES)
		return DOUBT_IDLE;
	return is_share(family->unaddressed, family->samples,
			MAX_UNADDRESSED_PERCENT) ?
		       DOUBT_UNADDRESSED :
		       NO_DOUBT;
}

static bool has_hot_data(const struct misplacement *found)
{
	return found->stake.uncached >= MIN_HOT_SAMPLES &&
	       found->stake.uncached * 1000 >=
		       found->top.family->samples * MIN_HOT_PERMILLE &&
	       found->stake.bytes >= MIN_HOT_BYTES;
}

static bool has_hot_code(const struct misplacement *found)
{
	return found->stake.code_uncached >= MIN_CODE_SAMPLES &&
	       is_share(found->stake.code_uncached, found->top.family->samples,
			MIN_CODE_PERCENT);
}

/* Of all the sleeping and passing processes, only one that was asked about counts. */
static bool is_worth_a_doubt(const struct causes *causes,
			     const struct misplacement *found)
{
	const struct process_state *process = found->top.process;
	const struct workload *family = found->top.family;
	const uint64_t cpu_time = spread_total(&family->ran_on);

	if (found->stake.bytes < MIN_UNSAMPLED_BYTES ||
	    !is_share(found->stake.bytes, spread_total(&family->bytes),
		      MIN_UNSAMPLED_PERCENT))
		return false;
	if (process->started || process->exited)
		return cpu_time >= MIN_BRIEF_TIME && found->doubt != DOUBT_IDLE;
	return (causes->report->facts->scoped && found->top.on_one_node) ||
	       is_share(cpu_time, found->patient.window, MIN_BUSY_PERCENT);
}

static void decide(const struct causes *causes, struct misplacement *found)
{
	if (has_hot_data(found) || has_hot_code(found)) {
		found->raised = true;
		return;
	}
	found->doubt = find_doubt(causes->placement, found->top.family);
	found->raised = found->doubt && is_worth_a_doubt(causes, found);
}

/* The cure of @strong moves all that the family maps, and so ends @weak too. */
static bool absorbs(const struct misplacement *strong,
		    const struct misplacement *weak)
{
	const enum finding_kind kind = weak->top.kind;

	if (!strong->raised || strong->top.family != weak->top.family ||
	    strong->top.node != weak->top.node || strong->top.kind == kind ||
	    strong->top.kind == FINDING_REMOTE_FILE ||
	    (strong->doubt && weak->raised && !weak->doubt))
		return false;
	return kind == FINDING_LEFT_BEHIND ||
	       (kind == FINDING_REMOTE_FILE && weak->top.region->mapped);
}

static void absorb(struct misplacement *strong, struct misplacement *weak)
{
	/* Cold memory need not move, but would with the rest. */
	if (weak->raised || weak->stake.samples) {
		stake_add(&strong->stake, &weak->stake);
		node_set_merge(&strong->homes, &weak->homes);
		for_each_item(pid, weak->patient.pids.ids,
			      weak->patient.pids.count)
			patient_add(&strong->patient, *pid);
	}
	weak->raised = false;
	weak->stake = (struct stake){};
}

/* migratepages reaches only the pages that are mapped, and copies them all. */
static bool threads_are_cheaper(const struct misplacement *found)
{
	const bool pinned = !list_has(found->top.process->may_run,
				      found->top.home);

	return found->has_unmapped_part ||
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
	if (!found->top.region->mapped &&
	    cure_by_eviction(cause, found->top.region))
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

	if (process->affinity_changes * 2 >= process->node_changes)
		cause->obstacle = OBSTACLE_REPINNED;
	else
		cure_by_moving_threads(cause, &found->patient, cause->home);
}

static void find_cure(struct diagnosis *cause, const struct misplacement *found)
{
	const struct patient *patient = &found->patient;
	const struct memory_region *region = found->top.region;

	switch (found->top.kind) {
	case FINDING_BOUND_AWAY:
		if (cause->confinement == CONFINED_BY_CPUSET &&
		    cure_by_cpuset(cause, patient, &found->homes))
			return;
		if (!move_threads(cause, found) && found->top.on_one_node)
			cure_by_moving_pages(cause, patient, &found->homes);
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
		else if (!cure_by_eviction(cause, region))
			move_threads(cause, found);
	}
}

/* Without samples, guess that a tenth of the CPU time goes to memory. */
static double unsampled_weight(const struct causes *causes,
			       const struct misplacement *found)
{
	const struct workload *family = found->top.family;
	const double cpu_share =
		(double)(spread_total(&family->ran_on) + 1) /
		(double)(spread_total(&causes->report->workloads.total.ran_on) +
			 1);

	return (found->doubt == DOUBT_IDLE ? 1 : 10 * cpu_share) *
	       MIN((double)found->stake.bytes /
			   (double)(spread_total(&family->bytes) + 1),
		   1);
}

static void set_stakes(const struct causes *causes, struct finding *finding,
		       const struct misplacement *found)
{
	const struct placement *placement = causes->placement;
	const uint64_t page_size = placement->settings.page_size.number ?: 1;
	const struct stake *stake = &found->stake;
	const struct workload *family = found->top.family;
	const bool by_code = !has_hot_data(found);

	finding->bytes = stake->bytes;
	if (found->doubt) {
		finding->hedged = true;
		finding->count = stake->bytes / page_size;
		finding->total = spread_total(&family->bytes) / page_size;
		finding->weight = unsampled_weight(causes, found);
		return;
	}
	finding->cause.by_code = by_code;
	finding->count = by_code ? stake->code_samples : stake->samples;
	finding->total = MAX(by_code ? family->samples : family->addressed,
			     finding->count);
	finding_set_cost(finding, placement,
			 by_code ? stake->gain * CODE_DISCOUNT : stake->gain);
	if (by_code)
		finding->weight /= CODE_DISCOUNT;
}

static void report_case(struct causes *causes, struct misplacement *found)
{
	const struct verdict *top = &found->top;
	struct finding *finding = causes_add(causes, top->kind, top->process);
	struct diagnosis *cause = &finding->cause;

	found->patient.process = top->process;
	if (found->has_segment)
		patient_add_family(&found->patient);
	patient_measure(&found->patient);

	cause->region = top->region;
	cause->node = top->node;
	cause->home = top->home;
	cause->confinement = top->confinement;
	cause->doubt = found->doubt;
	cause->region_bytes = top->stake.bytes;
	cause->region_remote = top->stake.samples;
	cause->region_samples = top->all_samples;
	cause->bytes_moved = found->stake.bytes_at_start -
			     MIN(found->stake.bytes_at_start,
				 found->stake.bytes);
	for_each_item(pid, found->patient.pids.ids, found->patient.pids.count)
		id_set_add(&causes->explained, *pid);
	set_stakes(causes, finding, found);
	find_cure(cause, found);
}

/*
 * Where one node has all users, "first touch" would be the wrong name; unless the
 * window saw the program start and touch its memory elsewhere.
 */
static void note_explained(struct causes *causes, const struct verdict *verdict)
{
	const struct memory_region *region = verdict->region;
	uint64_t remote = 0;

	if (verdict->kind == FINDING_LEFT_BEHIND && verdict->process->started)
		return;
	for_each_item(use, region->uses, region->nr_uses) {
		if (!use->is_code && use->home != use->cpu_node)
			remote += use->samples;
	}
	if (!remote || !verdict->family ||
	    (!verdict->on_one_node && verdict->kind == NR_FINDING_KINDS &&
	     !region->policy.nodes) ||
	    !is_share(remote, verdict->family->remote_samples, 10))
		return;
	for_each_item(pid, region->users, region->nr_users)
		id_set_add(&causes->explained, *pid);
}

void detect_misplaced_memory(struct causes *causes)
{
	const struct placement *placement = causes->placement;
	struct misplacement *cases = NULL;
	size_t count = 0;

	for_each_item(region, placement->regions, placement->nr_regions) {
		const struct verdict verdict = judge(causes, region);
		size_t i = 0;

		if (is_left_to_first_touch(&verdict))
			continue;
		note_explained(causes, &verdict);
		if (verdict.kind == NR_FINDING_KINDS)
			continue;
		while (i < count && !is_same_case(&cases[i].top, &verdict))
			i++;
		if (i == count)
			*array_push(cases, count) = (struct misplacement){
				verdict,
				.patient = patient_new(causes, verdict.process)
			};
		case_add(&cases[i], &verdict);
	}
	for_each_item(found, cases, count)
		decide(causes, found);
	for_each_item(weak, cases, count) {
		for_each_item(strong, cases, count) {
			if (absorbs(strong, weak))
				absorb(strong, weak);
		}
	}
	for_each_item(found, cases, count) {
		if (found->raised)
			report_case(causes, found);
		patient_free(&found->patient);
	}
	free(cases);
}
