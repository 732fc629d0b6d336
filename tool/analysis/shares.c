// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/evidence.h"
#include "analysis/handoff.h"
#include "analysis/shares.h"

/* Chance alone moves a share further up in one comparison of 740. */
#define STANDARD_ERRORS 3

const char *const share_names[NR_SHARE_KINDS] = {
	[SHARE_REMOTE] = "remote",
	[SHARE_CROSS_NODE] = "cross_node",
	[SHARE_HANDOFF] = "handoff",
};

double share_fraction(struct share share)
{
	return share.total ? (double)share.count / (double)share.total : 0;
}

double share_growth(const struct share_change *change)
{
	double old = share_fraction(change->sides[SIDE_OLD]);
	double new = share_fraction(change->sides[SIDE_NEW]);

	if (old == 0)
		return new == 0 ? 0 : INFINITY;
	return 100 * (new / old - 1);
}

static void add(struct share *share, const struct row *row, bool is_part)
{
	share->total += row->amount.count;
	if (is_part)
		share->count += row->amount.count;
}

/* How much the kernel takes back depends on the machine's load, not on the program. */
static bool is_taken_back(const struct row *row)
{
	return row->flags & (MEMNODE_ROW_F_RECLAIMED | MEMNODE_ROW_F_EVICTED);
}

static void add_free(struct share *shares, const struct row *row,
		     const struct handoffs *handoffs)
{
	bool is_handoff = handoffs_include(handoffs, row);

	add(&shares[SHARE_CROSS_NODE], row, row_is_cross_node(row));
	if (is_handoff || !is_taken_back(row))
		add(&shares[SHARE_HANDOFF], row, is_handoff);
}

static void measure(const struct report *report, enum memnode_tracker tracker,
		    struct share *shares)
{
	struct handoffs handoffs = handoffs_survey(report->snapshot);

	for_each_row(row, report->snapshot) {
		if (row->tracker != tracker || row->home == NO_NODE ||
		    (row->flags & MEMNODE_ROW_F_OBSERVER) ||
		    !query_counts(report->query, row))
			continue;
		if (row->access || row->kind == MEMNODE_ROW_ALLOC)
			add(&shares[SHARE_REMOTE], row, row_is_remote(row));
		else if (row->kind == MEMNODE_ROW_FREE)
			add_free(shares, row, &handoffs);
	}
	handoffs_free(&handoffs);
}

/* The standard error of the difference, if both were samples of one share. */
static double standard_error(struct share old, struct share new)
{
	double old_total = (double)old.total, new_total = (double)new.total;
	double pooled;

	if (!old.total || !new.total)
		return 0;
	pooled = ((double)old.count + (double)new.count) /
		 (old_total + new_total);
	return sqrt(pooled * (1 - pooled) * (1 / old_total + 1 / new_total));
}

static enum trend find_trend(struct share old, struct share new,
			     enum memnode_tracker tracker)
{
	static const uint64_t least[NR_TRACKERS] = {
		[MEMNODE_TRACKER_PAGES] = LEAST_PAGES,
		[MEMNODE_TRACKER_SLAB] = LEAST_OBJECTS,
		[MEMNODE_TRACKER_ACCESS] = LEAST_SAMPLES,
	};
	double step = share_fraction(new) - share_fraction(old);
	/* What the worse side has beyond the other's share. */
	double excess = fabs(step) * (double)(step > 0 ? new.total : old.total);

	if (step == 0)
		return TREND_SAME;
	if (tracker == MEMNODE_TRACKER_ACCESS &&
	    fabs(step) <= STANDARD_ERRORS * standard_error(old, new))
		return TREND_NOISE;
	if (round(excess) < (double)least[tracker])
		return TREND_FEW;
	return step > 0 ? TREND_GREW : TREND_FELL;
}

void shares_compare(const struct report *const *reports,
		    enum memnode_tracker tracker, struct share_change *changes)
{
	struct share shares[NR_SIDES][NR_SHARE_KINDS] = {};

	for (enum side side = 0; side < NR_SIDES; side++)
		measure(reports[side], tracker, shares[side]);
	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++) {
		struct share old = shares[SIDE_OLD][kind];
		struct share new = shares[SIDE_NEW][kind];

		changes[kind] = (struct share_change){
			{ old, new }, find_trend(old, new, tracker)
		};
	}
}
