/* SPDX-License-Identifier: GPL-2.0 */
/* Two reports side by side, as shares and rates: what diff shows. */
#ifndef MEMNODE_ANALYSIS_COMPARISON_H
#define MEMNODE_ANALYSIS_COMPARISON_H

#include "analysis/report.h"

enum side {
	SIDE_OLD,
	SIDE_NEW,
	NR_SIDES
};

enum share_kind {
	SHARE_REMOTE, /* of allocations, or of samples that have a home */
	SHARE_CROSS_NODE, /* of frees */
	SHARE_HANDOFF, /* of frees: those that handoff.h accepts */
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

/* From 0 to 1. An empty total gives 0. */
double share_fraction(struct share share);

/* In percent of the old share: infinite from 0, and 0 if it stayed there. */
double share_growth(const struct share_change *change);

enum change_status {
	CHANGE_NEW,
	CHANGE_REMAINS, /* or, without @new, its remote accesses do */
	CHANGE_CLEARED,
	CHANGE_NOT_COMPARED, /* the other report could not look for it */
	NR_CHANGE_STATUSES
};

struct finding_change {
	enum finding_kind kind;
	enum change_status status;
	const struct finding *old, *new; /* one may be NULL */
	enum skip_reason skipped; /* for CHANGE_NOT_COMPARED */
};

/* Sorted by status, so new findings come first. */
struct finding_changes {
	struct finding_change items[NR_FINDING_KINDS];
	size_t count;
	struct share_change remote_samples;
};

/* The result points into the findings, and includes the omitted ones. */
struct finding_changes findings_compare(
	const struct findings *old, const struct findings *new,
	const struct share_change *remote_samples);

/* Whether its evidence is remote accesses, which may remain once it is gone. */
bool finding_is_of_remote_accesses(enum finding_kind kind);

#define MAX_TOTALS 5

struct change {
	uint64_t counts[NR_SIDES];
	double rates[NR_SIDES]; /* a second */
};

struct total_change {
	const char *name; /* as in a report's summary */
	const char *title;
	struct change change;
	bool tripped; /* by its share */
};

struct row_change {
	const struct row *row; /* any of its rows, for the nodes and fields */
	uint32_t labels; /* enum label */
	struct change change;
};

struct section_change {
	enum memnode_tracker tracker;
	char *unavailable; /* why; if set, the rest is empty */
	struct share_change shares[NR_SHARE_KINDS];
	bool tripped[NR_SHARE_KINDS]; /* it grew beyond the limit */
	struct total_change totals[MAX_TOTALS];
	size_t nr_totals;
	struct key_list by; /* the fields that are stable between runs */
	struct row_change *rows; /* the largest change first */
	size_t nr_rows, omitted;
};

struct comparison {
	/* Both have the same query and atoms, and omit no rows. */
	const struct report *reports[NR_SIDES];
	const char *names[NR_SIDES];
	size_t top;
	bool has_limit;
	double limit; /* percent */

	struct section_change sections[NR_TRACKERS];
	size_t nr_sections;
	struct finding_changes findings;
	struct strings warnings;
	bool tripped;
};

/* Takes zeros but for the members up to @limit, which must outlive it. */
void comparison_fill(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* Whether a key has anything by which rows can be matched between runs. */
bool comparison_can_match(const struct key *key);

/* In percent: infinite if it grew from nothing, and 0 if it stayed at nothing. */
double change_percent(const struct change *change);

#endif
