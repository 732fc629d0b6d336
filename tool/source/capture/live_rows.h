/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What was allocated in a stretch of intervals and is still there at its end.
 * The intervals' own live rows do not add up to that, since a later interval
 * may free or move what an earlier one left.
 */
#ifndef MEMNODE_SOURCE_CAPTURE_LIVE_ROWS_H
#define MEMNODE_SOURCE_CAPTURE_LIVE_ROWS_H

#include "source/capture/reader.h"
#include "model/row_table.h"

/* All zeros but for the first member is an empty one. */
struct live_rows {
	bool with_older; /* for --live: all since the run began */

	/* Since the run began: as the stretch began, and as of now. */
	struct row_table before, levels;
	struct row_table gained; /* by each interval of the stretch, summed */
	struct row_table last; /* by the latest of them */
	uint64_t nr_skipped, nr_added;
	size_t nr_kept; /* of the levels, when they were last pruned */
};

/* Give every interval up to the stretch to the first, and its own to the second. */
void live_rows_skip(struct live_rows *live, const struct interval *interval);
void live_rows_add(struct live_rows *live, const struct interval *interval);

/* The rows that may have a count. */
static inline const struct row_table *live_rows_candidates(
	const struct live_rows *live)
{
	return live->nr_added == 1 && !live->with_older ? &live->last :
							  &live->levels;
}

/*
 * The stretch's share of one of those. It is exact for one interval, and from
 * the first. Otherwise up to *@doubt of it may be older.
 */
struct amount live_rows_amount(const struct live_rows *live,
			       const struct row *row, uint64_t *doubt);

void live_rows_free(struct live_rows *live);

#endif
