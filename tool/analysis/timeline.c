// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a run's totals over time. When the steps run out, it merges them in
 * pairs.
 */
#include "analysis/timeline.h"

static void join_pairs(struct timeline *timeline)
{
	timeline->nr_steps /= 2;
	timeline->shift++;
	for (size_t i = 0; i < timeline->nr_steps; i++) {
		const struct timeline_step *second =
			&timeline->steps[2 * i + 1];
		struct timeline_step both = timeline->steps[2 * i];

		both.end = second->end;
		for (enum metric m = 0; m < NR_METRICS; m++) {
			for (enum crossing c = 0; c < NR_CROSSINGS; c++)
				both.counts[m][c] += second->counts[m][c];
		}
		timeline->steps[i] = both;
	}
}

static enum crossing crossing_of(const struct row *row,
				 const struct metric_delta *delta)
{
	if (delta->from == delta->to)
		return NOT_CROSSED;
	if ((row->flags & MEMNODE_ROW_F_OBSERVER) ||
	    (row_is_cross_node(row) && !row_is_consumer_free(row)))
		return CROSSED_INCIDENTALLY;
	return CROSSED;
}

static void add_row(struct timeline_step *step, const struct row *row)
{
	struct metric_delta delta;

	/* A report's total has the samples without a home too. */
	if (row->access && row->home == NO_NODE)
		step->counts[ACCESS_SAMPLES][NOT_CROSSED] += row->amount.count;
	else if (metric_delta_of(row, &delta) && !metric_is_gauge(delta.metric))
		step->counts[delta.metric][crossing_of(row, &delta)] +=
			delta.value;
}

void timeline_add(struct timeline *timeline, const struct snapshot *snapshot,
		  const struct query *query)
{
	struct timeline_step *step;

	if (timeline->nr_intervals >> timeline->shift == MAX_TIMELINE_STEPS)
		join_pairs(timeline);
	if (timeline->nr_intervals++ >> timeline->shift == timeline->nr_steps)
		timeline->steps[timeline->nr_steps++] =
			(struct timeline_step){ .start = snapshot->start };
	step = &timeline->steps[timeline->nr_steps - 1];
	step->end = snapshot->end;

	for_each_row(row, snapshot) {
		if (query_counts(query, row))
			add_row(step, row);
	}
}
