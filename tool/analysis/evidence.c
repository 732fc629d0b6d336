// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/evidence.h"
#include "util/alloc.h"

/* Where a culprit has its names. */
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

struct culprit evidence_culprit(struct evidence *evidence)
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

void evidence_free(struct evidence *evidence)
{
	free(evidence->clues);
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
