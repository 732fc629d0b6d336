/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the exported metrics count. A row adds to one quantity, and
 * perhaps to a second that is a part of the first.
 */
#ifndef MEMNODE_ANALYSIS_QUANTITY_H
#define MEMNODE_ANALYSIS_QUANTITY_H

#include "model/snapshot.h"

enum quantity {
	PAGES_ALLOCATED,
	PAGES_FREED,
	PAGES_HANDED_OFF,
	PAGES_MOVED,
	PAGES_BALANCED,
	PAGES_LIVE,
	SLAB_ALLOCATED,
	SLAB_FREED,
	SLAB_LIVE,
	ACCESS_SAMPLES,
	ACCESS_MISPLACED,
	NR_QUANTITIES
};

/* A row's part. It crosses nodes if @from and @to differ. */
struct portion {
	enum quantity quantity;
	int from, to;
	uint64_t value; /* bytes for a level, else a count */
};

/* Returns false for a row that adds to none. */
bool portion_of(const struct row *row, struct portion *portion);

/* Turns @row's @portion into the part that alerts watch, if it is in one. */
bool portion_narrow(const struct row *row, const struct topology *topology,
		    struct portion *portion);

static inline enum memnode_tracker quantity_tracker(enum quantity quantity)
{
	if (quantity >= ACCESS_SAMPLES)
		return MEMNODE_TRACKER_ACCESS;
	return quantity < SLAB_ALLOCATED ? MEMNODE_TRACKER_PAGES :
					   MEMNODE_TRACKER_SLAB;
}

/* Each window replaces a level, and adds to the others. */
static inline bool quantity_is_level(enum quantity quantity)
{
	return quantity == PAGES_LIVE || quantity == SLAB_LIVE;
}

/* Whether a row could have these nodes, given who has CPUs and memory. */
bool quantity_can_occur(enum quantity quantity, const struct node *from,
			const struct node *to);

#endif
