/* SPDX-License-Identifier: GPL-2.0 */
/* A run's totals over time, in a bounded number of steps. */
#ifndef MEMNODE_ANALYSIS_TIMELINE_H
#define MEMNODE_ANALYSIS_TIMELINE_H

#include "analysis/metrics.h"
#include "model/query.h"

#define MAX_TIMELINE_STEPS 256

enum crossing {
	NOT_CROSSED,
	CROSSED,
	CROSSED_INCIDENTALLY, /* not a consumer's free, or the tool's own */
	NR_CROSSINGS
};

struct timeline_step {
	uint64_t start, end;
	uint64_t counts[NR_METRICS][NR_CROSSINGS];
};

/* All zeros is an empty one. */
struct timeline {
	struct timeline_step steps[MAX_TIMELINE_STEPS];
	size_t nr_steps;
	unsigned int shift; /* a step has 1 << @shift intervals */
	uint64_t nr_intervals;
};

/* Takes the next interval: those rows that count in a summary for @query. */
void timeline_add(struct timeline *timeline, const struct snapshot *snapshot,
		  const struct query *query);

#endif
