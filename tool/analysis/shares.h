/* SPDX-License-Identifier: GPL-2.0 */
/* The shares by which two reports are judged: a faster program does more of everything. */
#ifndef MEMNODE_ANALYSIS_SHARES_H
#define MEMNODE_ANALYSIS_SHARES_H

#include "analysis/report.h"

enum side {
	SIDE_OLD,
	SIDE_NEW,
	NR_SIDES
};

enum share_kind {
	SHARE_REMOTE, /* of allocations, or of samples that have a home */
	SHARE_CROSS_NODE, /* of frees */
	SHARE_HANDOFF, /* of frees: those that the findings put down to a consumer */
	NR_SHARE_KINDS
};

struct share {
	uint64_t count, total;
};

enum trend {
	TREND_SAME,
	TREND_NOISE, /* chance in sampling could explain the change */
	TREND_FEW, /* it amounts to fewer events than a finding needs */
	TREND_FELL,
	TREND_GREW,
};

struct share_change {
	struct share sides[NR_SIDES];
	enum trend trend;
};

extern const char *const share_names[NR_SHARE_KINDS];

static inline bool share_applies(enum share_kind kind,
				 enum memnode_tracker tracker)
{
	return kind == SHARE_REMOTE || tracker != MEMNODE_TRACKER_ACCESS;
}

/* Fills in one change for each kind. The tool's own rows are left out. */
void shares_compare(const struct report *const *reports,
		    enum memnode_tracker tracker, struct share_change *changes);

/* From 0 to 1; that of nothing is 0. */
double share_fraction(struct share share);

/* In percent of the old share: infinite from 0, and 0 if it stayed there. */
double share_growth(const struct share_change *change);

#endif
