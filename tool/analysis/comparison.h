/* SPDX-License-Identifier: GPL-2.0 */
/* Two reports side by side, as shares and rates: what diff shows. */
#ifndef MEMNODE_ANALYSIS_COMPARISON_H
#define MEMNODE_ANALYSIS_COMPARISON_H

#include "analysis/finding_changes.h"
#include "analysis/shares.h"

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
	bool tripped
		[NR_SHARE_KINDS]; /* it is watched, and grew beyond the limit */
	struct total_change totals[MAX_TOTALS];
	size_t nr_totals;
	struct key_list
		by; /* only the fields that a reboot and a rebuild keep */
	struct row_change *rows; /* the largest change first */
	size_t nr_rows, omitted;
};

struct comparison {
	/* Of all their rows, by one query, and with the same atoms. */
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
