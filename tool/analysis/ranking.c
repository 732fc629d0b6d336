// SPDX-License-Identifier: GPL-2.0
/* Leaves out the findings that another explains, and ranks the rest. */
#include <string.h>

#include "analysis/causes.h"

static bool is_spill_from(const struct finding *finding, int node)
{
	return (finding->kind == FINDING_NODE_FULL ||
		finding->kind == FINDING_UNEXPLAINED ||
		(finding->kind == FINDING_SLAB_REUSE && finding->hedged)) &&
	       finding->culprit.from.node == node;
}

/* Such as each disk of an array, or a device on the node that the memory is on. */
static bool repeats_advice(const struct finding *first,
			   const struct finding *device)
{
	const struct diagnosis *a = &first->cause, *b = &device->cause;

	if (device->kind != FINDING_REMOTE_DEVICE || !b->users_away ||
	    a->family != b->family || a->home != b->home ||
	    strcmp(a->fix ?: "", b->fix ?: "") != 0)
		return false;
	if (first->kind != FINDING_REMOTE_DEVICE)
		return a->fix;
	return a->users_away && (COMPARE(first->weight, device->weight) ?:
					 COMPARE(device, first)) > 0;
}

/* A consumer reads the pages before it frees them. */
static bool is_read_of_handoff(const struct finding *handoff,
			       const struct finding *read)
{
	const struct culprit *a = &handoff->culprit, *b = &read->culprit;

	return handoff->kind == FINDING_PAGE_HANDOFF &&
	       read->kind == FINDING_FIRST_TOUCH && a->from.function &&
	       a->from.function == b->from.function &&
	       a->from.node == b->from.node && a->to.node == b->to.node;
}

/* Rows of the kernel's code have no pid, so they go by their nodes and number. */
static bool is_kernel_use_of(const struct finding *cause,
			     const struct finding *use)
{
	return cause->cause.region && use->kind == FINDING_FIRST_TOUCH &&
	       !use->cause.report && !use->culprit.pid &&
	       use->culprit.home == cause->cause.home &&
	       use->culprit.to.node == cause->cause.node &&
	       use->count <= 2 * cause->count;
}

/* Whether @first must be cured first, and @other is of the same memory. */
static bool explains(const struct finding *first, const struct finding *other)
{
	const struct diagnosis *cause = &first->cause;
	const bool same_family = cause->family &&
				 cause->family == other->cause.family;

	if (first == other || (first->hedged && !other->hedged))
		return false;
	if (is_read_of_handoff(first, other))
		return true;
	if (!cause->report)
		return first->kind == FINDING_NODE_FULL && other->hedged &&
		       other->kind == FINDING_NODE_FULL &&
		       is_spill_from(other, first->culprit.from.node);

	if (repeats_advice(first, other) || is_kernel_use_of(first, other))
		return true;

	switch (first->kind) {
	case FINDING_NODE_STARVED:
		return is_spill_from(other, cause->node) ||
		       (same_family && other->cause.region);
	case FINDING_NODE_FULL:
	case FINDING_HUGETLB_POOL:
		if (!other->cause.report && is_spill_from(other, cause->node))
			return true;
		break;
	case FINDING_THREAD_HOPPING:
	case FINDING_HUGE_PAGE_SHARING:
		if (other->kind == FINDING_PING_PONG)
			return true;
		break;
	default:
		break;
	}
	/* Balancing scans in vain for as long as it cannot move the memory. */
	return same_family && cause->region &&
	       other->kind == FINDING_BALANCING_COST;
}

static int heaviest_first(const void *first, const void *second)
{
	const struct finding *a = first, *b = second;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->kind, b->kind);
}

static bool is_explained(const struct causes *causes,
			 const struct finding *finding)
{
	for_each_item(other, causes->findings, causes->count) {
		if (explains(other, finding))
			return true;
	}
	return false;
}

void rank_findings(const struct causes *causes, struct findings *findings)
{
	for_each_item(finding, causes->findings, causes->count) {
		if (finding->kind == FINDING_NODE_FULL && causes->placement)
			finding->full_node = placement_node(
				causes->placement, finding->culprit.from.node);
		if (is_explained(causes, finding))
			free(finding->cause.fix);
		else
			*array_push(findings->items,
				    findings->count) = *finding;
	}
	array_sort(findings->items, findings->count, heaviest_first);
	if (findings->count > MAX_FINDINGS) {
		findings->omitted = findings->count - MAX_FINDINGS;
		findings->count = MAX_FINDINGS;
	}
}
