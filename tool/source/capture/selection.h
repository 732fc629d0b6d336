/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a capture that a report is about. */
#ifndef MEMNODE_SOURCE_CAPTURE_SELECTION_H
#define MEMNODE_SOURCE_CAPTURE_SELECTION_H

#include "model/bandwidth.h"
#include "model/scope.h"

/* On CLOCK_MONOTONIC, in nanoseconds. All zeros is all time. */
struct time_range {
	uint64_t start, end;
	bool has_end;
};

struct selection {
	struct time_range time;
	const struct scope *owners; /* from -p, -t or -G; or the whole system */
	const struct query *query;
	uint32_t keys; /* of enum memnode_key: those that accesses must keep */
	struct bandwidth *bandwidth; /* an empty one to fill, or NULL */
};

/* Intervals and ranges exclude their ends; a range of no length is a moment. */
static inline bool time_range_touches(const struct time_range *range,
				      const struct snapshot *interval)
{
	return interval->end > range->start &&
	       (!range->has_end || interval->start < range->end ||
		interval->start <= range->start);
}

/* Whether the intervals after @interval are of no interest. */
static inline bool time_range_ends_in(const struct time_range *range,
				      const struct snapshot *interval)
{
	return range->has_end && interval->end >= range->end &&
	       interval->end > range->start;
}

#endif
