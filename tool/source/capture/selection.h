/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a capture that a report is about. */
#ifndef MEMNODE_SOURCE_CAPTURE_SELECTION_H
#define MEMNODE_SOURCE_CAPTURE_SELECTION_H

#include "model/bandwidth.h"
#include "model/scope.h"

struct reader;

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

/* Reads "START,END", of which either may be left out, or one moment. */
bool time_range_parse(struct time_range *range, const char *text);

bool time_range_touches(const struct time_range *range,
			const struct snapshot *interval);

/* Whether the intervals after @interval are of no interest. */
bool time_range_ends_in(const struct time_range *range,
			const struct snapshot *interval);

/* Whether @owners allocated the row, freed it across nodes or accessed it. */
bool owners_include(const struct scope *owners, const struct row *row);

/* Once @reader is done: fails unless a container's id is that of exactly one. */
int owners_check(const struct scope *owners, const struct reader *reader,
		 struct error *error);

/* What a capture must have to tell that, of enum memnode_key. */
uint32_t owners_need(const struct scope *owners);

#endif
