// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/evidence.h"

/* Evidence has its full weight from this many times its least count. */
#define AMPLE 10

/* clang-format off */
const struct finding_terms finding_terms[NR_FINDING_KINDS] = {
	[FINDING_PAGE_HANDOFF] = { "page_handoff", "Pages cross from producer to consumer", MEMNODE_TRACKER_PAGES },
	[FINDING_SLAB_HANDOFF] = { "slab_handoff", "Objects cross from producer to consumer", MEMNODE_TRACKER_SLAB },
	[FINDING_FIRST_TOUCH] = { "first_touch", "Memory is used far from its first touch", MEMNODE_TRACKER_ACCESS },
	[FINDING_SLAB_REUSE] = { "slab_reuse", "Remote slabs are reused", MEMNODE_TRACKER_SLAB },
	[FINDING_NODE_FULL] = { "node_full", "A full node spills over", MEMNODE_TRACKER_PAGES },
	[FINDING_UNEXPLAINED] = { "unexplained_remote", "Pages are remote for an unknown reason", MEMNODE_TRACKER_PAGES },
	[FINDING_PING_PONG] = { "ping_pong", "Pages migrate back and forth", MEMNODE_TRACKER_PAGES },
	[FINDING_FALSE_SHARING] = { "false_sharing", "False sharing", MEMNODE_TRACKER_ACCESS },
};

/*
 * The least that makes a finding. Placement lasts, so it needs no rate; an
 * idle machine's trickle of traffic must not add up to one in a long window.
 */
static const struct rule {
	detector_fn *detect;
	uint64_t count;
	double percent;
	double rate; /* a second; for samples, in percent of one CPU's */
} rules[NR_FINDING_KINDS] = {
	[FINDING_PAGE_HANDOFF] = { detect_handoff, LEAST_PAGES, 5, 100 },
	[FINDING_SLAB_HANDOFF] = { detect_handoff, LEAST_OBJECTS, 5, 100 },
	[FINDING_FIRST_TOUCH] = { detect_first_touch, LEAST_SAMPLES, 5, 1 },
	[FINDING_SLAB_REUSE] = { detect_accident, LEAST_OBJECTS, 5, 0 },
	[FINDING_NODE_FULL] = { detect_accident, LEAST_PAGES, 1, 0 },
	[FINDING_UNEXPLAINED] = { detect_unexplained, LEAST_PAGES, 5, 0 },
	[FINDING_PING_PONG] = { detect_ping_pong, LEAST_PAGES, 20, 10 },
	[FINDING_FALSE_SHARING] = { detect_false_sharing, LEAST_SAMPLES, 1, 1 },
};
/* clang-format on */

static const struct section *find_section(const struct report *report,
					  enum memnode_tracker tracker)
{
	for (size_t i = 0; i < report->nr_sections; i++) {
		if (report->sections[i].tracker == tracker)
			return &report->sections[i];
	}
	return NULL;
}

/* Only a run that asked for types knows the very bytes of an access. */
static bool has_fields(const struct snapshot *snapshot)
{
	for_each_row(row, snapshot) {
		if (row->access && row->access->page_offset.type &&
		    (row->access->typing.type || row->access->typing.cause))
			return true;
	}
	return false;
}

static enum blind_spot find_blind_spot(const struct report *report,
				       const struct section *section,
				       enum finding_kind kind)
{
	if (!section)
		return BLIND_NOT_ASKED;
	if (section->unavailable)
		return BLIND_UNAVAILABLE;
	if (section->tracker != MEMNODE_TRACKER_ACCESS)
		return BLIND_NOT;

	if (report->facts->sampling.source == MEMNODE_SOURCE_FAULTS)
		return BLIND_FAULTS;
	if (count_addressed(report, section) < LEAST_SAMPLES)
		return BLIND_FEW_SAMPLES;
	if (kind != FINDING_FALSE_SHARING)
		return BLIND_NOT;
	if (!has_fields(report->snapshot))
		return BLIND_NO_FIELDS;
	return report->query->by_node ? BLIND_NODE_FILTER : BLIND_NOT;
}

static bool suffices(const struct report *report, enum finding_kind kind,
		     const struct evidence *evidence)
{
	const struct snapshot *snapshot = report->snapshot;
	const struct rule *rule = &rules[kind];
	double seconds = (double)(snapshot->end - snapshot->start) /
			 NSEC_PER_SEC;
	double count = (double)evidence->count, rate = rule->rate;

	if (finding_terms[kind].tracker == MEMNODE_TRACKER_ACCESS)
		rate *= report->facts->sampling.frequency / 100.0;
	return evidence->count >= rule->count && count >= rate * seconds &&
	       100 * count >= rule->percent * (double)evidence->total;
}

static struct finding conclude(enum finding_kind kind,
			       struct evidence *evidence)
{
	double count = (double)evidence->count;
	struct finding finding = {
		.kind = kind,
		.weight = 100 * count / (double)evidence->total,
		.hedged = evidence->hedged > evidence->count / 2,
		.count = evidence->count,
		.bytes = evidence->bytes,
		.total = evidence->total,
		.culprit = evidence_culprit(evidence),
	};

	finding.weight *= MIN(count / (double)(AMPLE * rules[kind].count), 1);
	if (finding.hedged)
		finding.weight /= 2;
	return finding;
}

static void look_for(struct report *report, enum finding_kind kind)
{
	const struct section *section =
		find_section(report, finding_terms[kind].tracker);
	struct findings *findings = &report->findings;
	struct evidence evidence = {};

	findings->blind[kind] = find_blind_spot(report, section, kind);
	if (findings->blind[kind])
		return;

	rules[kind].detect(&evidence, report, section);
	/* Live objects can outnumber the allocations, as an estimate can. */
	evidence.total = MAX(evidence.total, evidence.count);
	if (suffices(report, kind, &evidence))
		findings->items[findings->count++] = conclude(kind, &evidence);
	evidence_free(&evidence);
}

static int heaviest_first(const void *first, const void *second)
{
	const struct finding *a = first, *b = second;

	if (a->weight != b->weight)
		return a->weight < b->weight ? 1 : -1;
	return (int)a->kind - (int)b->kind;
}

void findings_collect(struct report *report)
{
	const struct query *query = report->query;
	struct findings *findings = &report->findings;

	findings->sought = report->nr_sections && !query->layout &&
			   !query->lines && !query->live;
	/* With one node there is nothing to find, and nothing to miss. */
	if (!findings->sought || report->axis.count < 2)
		return;

	for (enum finding_kind kind = 0; kind < NR_FINDING_KINDS; kind++)
		look_for(report, kind);
	qsort(findings->items, findings->count, sizeof(struct finding),
	      heaviest_first);
	if (findings->count > MAX_FINDINGS) {
		findings->omitted = findings->count - MAX_FINDINGS;
		findings->count = MAX_FINDINGS;
	}
}
