// SPDX-License-Identifier: GPL-2.0
/*
 * Finds memory that lies away from its users. The regions of a family that have
 * the same cause form a case, which is a finding if enough is at stake.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/misplacement.h"

/* The least for a case of remote code. */
#define MIN_CODE_SAMPLES 200
#define MIN_CODE_PERCENT 33

/* The least for a case that has no samples to go by. */
#define MIN_UNSAMPLED_BYTES (16 << 20)
#define MIN_UNSAMPLED_PERCENT 10 /* of its family's memory */
#define MIN_BUSY_PERCENT 5 /* of a CPU; without a scope */
#define MIN_BRIEF_TIME (NSEC_PER_SEC / 2) /* of a process that came or went */

/* A family with fewer samples is too idle to show that memory is cold. */
#define MIN_FAMILY_SAMPLES 100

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

static void stake_add(struct stake *sum, const struct stake *stake)
{
	sum->bytes += stake->bytes;
	sum->bytes_at_start += stake->bytes_at_start;
	sum->samples += stake->samples;
	sum->uncached += stake->uncached;
	sum->code_samples += stake->code_samples;
	sum->code_uncached += stake->code_uncached;
	sum->gain += stake->gain;
	sum->code_gain += stake->code_gain;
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

/* Such as a build's compilers, which start on any node and are soon gone. */
static bool is_passing(const struct misplacement *found)
{
	const struct process_state *process = found->top.process;

	return process->started &&
	       placement_process(found->patient.placement, process->parent);
}

static bool has_hot_code(const struct misplacement *found)
{
	if (is_passing(found))
		return false;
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
	    strong->top.kind == FINDING_HUGE_PAGE_SHARING ||
	    strong->top.kind == FINDING_FIRST_TOUCH ||
	    !strong->top.region->mapped ||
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
			 by_code ? stake->code_gain : stake->gain);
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
	cause->on_several_nodes = !top->on_one_node;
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
	choose_cure(cause, found);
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
		const struct verdict verdict = judge_region(causes, region);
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
