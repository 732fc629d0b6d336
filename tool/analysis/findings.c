// SPDX-License-Identifier: GPL-2.0
/*
 * Runs each kind's detector, and turns evidence that is large enough into a
 * ranked finding. A new kind needs a detector, an entry in the table below, and
 * its text in output/.
 */
#include "analysis/findings.h"

#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/evidence.h"
#include "util/alloc.h"
#include "util/clock.h"

/* A finding has its full weight from this many times its minimum count. */
#define FULL_WEIGHT_FACTOR 10

/*
 * The minimum rate keeps an idle machine's events from adding up to a finding
 * in a long window. Findings about placement need none, as placement lasts.
 */
/* clang-format off */
const struct finding_type finding_types[NR_FINDING_KINDS] = {
	[FINDING_PAGE_HANDOFF] = {
		"page_handoff", "Pages cross from producer to consumer",
		MEMNODE_TRACKER_PAGES, detect_handoff,
		.min_percent = 5, .min_rate = 100,
	},
	[FINDING_SLAB_HANDOFF] = {
		"slab_handoff", "Objects cross from producer to consumer",
		MEMNODE_TRACKER_SLAB, detect_handoff,
		.min_percent = 5, .min_rate = 100,
	},
	[FINDING_FIRST_TOUCH] = {
		"first_touch", "Memory is used far from its first touch",
		MEMNODE_TRACKER_ACCESS, detect_first_touch,
		.min_percent = 5, .min_rate = 1,
	},
	[FINDING_SLAB_REUSE] = {
		"slab_reuse", "Remote slabs are reused",
		MEMNODE_TRACKER_SLAB, detect_accident,
		.min_percent = 5,
	},
	[FINDING_NODE_FULL] = {
		"node_full", "A full node spills over",
		MEMNODE_TRACKER_PAGES, detect_accident,
		.min_percent = 1,
	},
	[FINDING_UNEXPLAINED] = {
		"unexplained_remote", "Pages are remote for an unknown reason",
		MEMNODE_TRACKER_PAGES, detect_unexplained,
		.min_percent = 5,
	},
	[FINDING_PING_PONG] = {
		"ping_pong", "Pages migrate back and forth",
		MEMNODE_TRACKER_PAGES, detect_ping_pong,
		.min_percent = 20, .min_rate = 10,
	},
	[FINDING_FALSE_SHARING] = {
		"false_sharing", "False sharing",
		MEMNODE_TRACKER_ACCESS, detect_false_sharing,
		.min_percent = 1, .min_rate = 1,
	},
};
/* clang-format on */

const uint64_t min_evidence[NR_TRACKERS] = {
	[MEMNODE_TRACKER_PAGES] = MIN_PAGES,
	[MEMNODE_TRACKER_SLAB] = MIN_OBJECTS,
	[MEMNODE_TRACKER_ACCESS] = MIN_SAMPLES,
};

/* The members of struct culprit that are chosen by majority. */
static const size_t name_offsets[] = {
	offsetof(struct culprit, from.function),
	offsetof(struct culprit, from.comm),
	offsetof(struct culprit, from.field),
	offsetof(struct culprit, to.function),
	offsetof(struct culprit, to.comm),
	offsetof(struct culprit, to.field),
	offsetof(struct culprit, memory),
};

/* Adjacent clues with the same nodes and names. */
struct run {
	struct clue *first, *end;
	uint64_t count;
};

void evidence_add(struct evidence *evidence, const struct clue *clue)
{
	*array_push(evidence->clues, evidence->nr_clues) = *clue;
	evidence->count += clue->count;
	evidence->bytes += clue->bytes;
	if (clue->hedged)
		evidence->hedged += clue->count;
}

static int compare_names(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

static int compare_clues(const void *first, const void *second)
{
	const struct clue *a = first, *b = second;
	int order = a->culprit.from.node - b->culprit.from.node;

	if (!order)
		order = a->culprit.to.node - b->culprit.to.node;
	if (!order)
		order = a->culprit.home - b->culprit.home;
	if (!order)
		order = a->culprit.requested - b->culprit.requested;
	for (size_t i = 0; !order && i < ARRAY_SIZE(a->names); i++)
		order = compare_names(a->names[i], b->names[i]);
	return order;
}

static struct run heaviest_run(struct evidence *evidence)
{
	struct clue *end = evidence->clues + evidence->nr_clues;
	struct run run = { evidence->clues, evidence->clues, 0 }, best = run;

	qsort(evidence->clues, evidence->nr_clues, sizeof(struct clue),
	      compare_clues);
	while (run.end < end) {
		if (compare_clues(run.first, run.end))
			run = (struct run){ run.end, run.end, 0 };
		run.count += run.end++->count;
		if (run.count > best.count)
			best = run;
	}
	return best;
}

static const char **name_at(struct culprit *culprit, size_t offset)
{
	return (const char **)((char *)culprit + offset);
}

/* The name that more than half of the run has, by a weighted majority vote. */
static const char *majority(const struct run *run, size_t offset)
{
	const char *leader = NULL;
	uint64_t lead = 0, votes = 0;

	for (struct clue *clue = run->first; clue < run->end; clue++) {
		const char *name = *name_at(&clue->culprit, offset);

		if (name == leader) {
			lead += clue->count;
		} else if (clue->count <= lead) {
			lead -= clue->count;
		} else {
			leader = name;
			lead = clue->count - lead;
		}
	}
	for (struct clue *clue = run->first; clue < run->end; clue++) {
		if (*name_at(&clue->culprit, offset) == leader)
			votes += clue->count;
	}
	return votes > run->count / 2 ? leader : NULL;
}

/* There must be a clue. This reorders them. */
static struct culprit evidence_culprit(struct evidence *evidence)
{
	struct run run = heaviest_run(evidence);
	struct culprit culprit = run.first->culprit;
	uint64_t in_one_process = 0;

	culprit.count = run.count;
	for (size_t i = 0; i < ARRAY_SIZE(name_offsets); i++)
		*name_at(&culprit, name_offsets[i]) = majority(&run,
							       name_offsets[i]);
	for (const struct clue *clue = run.first; clue < run.end; clue++) {
		if (clue->culprit.same_process)
			in_one_process += clue->count;
	}
	culprit.same_process = in_one_process > run.count / 2;
	return culprit;
}

uint64_t count_events(const struct report *report,
		      const struct section *section, enum memnode_row_kind kind)
{
	uint64_t count = 0;

	for_each_row(row, report->snapshot) {
		if (row->kind == kind && !row_is_local_move(row) &&
		    section_counts(report, section, row))
			count += row->amount.count;
	}
	return count;
}

uint64_t count_addressed(const struct report *report,
			 const struct section *section)
{
	uint64_t count = 0;

	for_each_row(row, report->snapshot) {
		if (row->home != NO_NODE &&
		    section_counts(report, section, row))
			count += row->amount.count;
	}
	return count;
}

/* Only a run that asked for types knows the exact bytes of an access. */
static bool has_fields(const struct snapshot *snapshot)
{
	for_each_row(row, snapshot) {
		if (row->access && row->access->page_offset.type &&
		    (row->access->typing.type || row->access->typing.cause))
			return true;
	}
	return false;
}

static enum skip_reason why_skipped(const struct report *report,
				    const struct section *section,
				    enum finding_kind kind)
{
	if (!section)
		return SKIP_NOT_ASKED;
	if (section->unavailable)
		return SKIP_UNAVAILABLE;
	if (section->tracker != MEMNODE_TRACKER_ACCESS)
		return SKIP_NONE;

	if (report->facts->sampling.source == MEMNODE_SOURCE_FAULTS)
		return SKIP_FAULTS;
	if (count_addressed(report, section) < MIN_SAMPLES)
		return SKIP_FEW_SAMPLES;
	if (kind != FINDING_FALSE_SHARING)
		return SKIP_NONE;
	if (!has_fields(report->snapshot))
		return SKIP_NO_FIELDS;
	return report->query->by_node ? SKIP_NODE_FILTER : SKIP_NONE;
}

static bool reaches_minimums(const struct report *report,
			     enum finding_kind kind,
			     const struct evidence *evidence)
{
	const struct snapshot *snapshot = report->snapshot;
	const struct finding_type *type = &finding_types[kind];
	double seconds = to_seconds(snapshot_length(snapshot));
	double count = (double)evidence->count, rate = type->min_rate;

	if (type->tracker == MEMNODE_TRACKER_ACCESS)
		rate *= report->facts->sampling.frequency / 100.0;
	return evidence->count >= min_evidence[type->tracker] &&
	       count >= rate * seconds &&
	       100 * count >= type->min_percent * (double)evidence->total;
}

static struct finding finding_new(enum finding_kind kind,
				  struct evidence *evidence)
{
	uint64_t full = FULL_WEIGHT_FACTOR *
			min_evidence[finding_types[kind].tracker];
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

	finding.weight *= MIN(count / (double)full, 1);
	if (finding.hedged)
		finding.weight /= 2;
	return finding;
}

static void detect(struct report *report, enum finding_kind kind)
{
	const struct section *section =
		report_section(report, finding_types[kind].tracker);
	struct findings *findings = &report->findings;
	struct evidence evidence = {};

	findings->skipped[kind] = why_skipped(report, section, kind);
	if (findings->skipped[kind])
		return;

	finding_types[kind].detect(&evidence, report, section);
	/* Live objects and estimates can outnumber the allocations. */
	evidence.total = MAX(evidence.total, evidence.count);
	if (reaches_minimums(report, kind, &evidence))
		findings->items[findings->count++] = finding_new(kind,
								 &evidence);
	free(evidence.clues);
}

static int heaviest_first(const void *first, const void *second)
{
	const struct finding *a = first, *b = second;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->kind, b->kind);
}

void findings_collect(struct report *report)
{
	const struct query *query = report->query;
	struct findings *findings = &report->findings;

	findings->enabled = report->nr_sections && !query->layout &&
			    !query->lines && !query->live;
	/* With one node, no kind applies, so none is reported as skipped. */
	if (!findings->enabled || report->axis.count < 2)
		return;

	for (enum finding_kind kind = 0; kind < NR_FINDING_KINDS; kind++)
		detect(report, kind);
	qsort(findings->items, findings->count, sizeof(struct finding),
	      heaviest_first);
	if (findings->count > MAX_FINDINGS) {
		findings->omitted = findings->count - MAX_FINDINGS;
		findings->count = MAX_FINDINGS;
	}
}
