/* SPDX-License-Identifier: GPL-2.0 */
/* The steps from a region to a finding: its verdict, the case, and the cure. */
#ifndef MEMNODE_ANALYSIS_MISPLACEMENT_H
#define MEMNODE_ANALYSIS_MISPLACEMENT_H

#include "analysis/causes.h"

/* The least for a case that samples show to be hot. */
#define MIN_HOT_SAMPLES 20
#define MIN_HOT_PERMILLE 5 /* of its family's samples */
#define MIN_HOT_BYTES (4 << 20)

/* Only a part of the time in a page of code goes to fetching it. */
#define CODE_DISCOUNT 4

/* What is at stake in a region, or in all of a case's. */
struct stake {
	uint64_t bytes, bytes_at_start; /* away from the users */
	uint64_t samples, uncached; /* remote ones, of data */
	uint64_t code_samples, code_uncached;
	double gain, code_gain; /* in samples */
};

struct verdict {
	const struct memory_region *region;
	const struct process_state *process; /* its busiest user */
	const struct workload *family;
	enum finding_kind kind; /* NR_FINDING_KINDS for none */
	enum confinement confinement;
	int node, home; /* local for the users, and the main other one */
	int cpu_node; /* where they run the most; @node, unless it has no memory */
	bool on_one_node;
	struct node_set homes;
	struct stake stake;
	uint64_t all_samples; /* of data in the region */
};

/* A case: the regions of one family that have the same cause. */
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

static inline bool is_share(uint64_t part, uint64_t whole, unsigned int percent)
{
	return (double)part * 100 >= (double)whole * percent;
}

struct verdict judge_region(const struct causes *causes,
			    const struct memory_region *region);

/* Gives @cause a cure and its fix, or else the obstacle. */
void choose_cure(struct diagnosis *cause, const struct misplacement *found);

#endif
