/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a capture, interval by interval, and trusts nothing in it. */
#ifndef MEMNODE_SOURCE_CAPTURE_READER_H
#define MEMNODE_SOURCE_CAPTURE_READER_H

#include <stdio.h>

#include "source/capture/format.h"
#include "source/capture/placement_records.h"
#include "source/capture/wire.h"

/* The names that a capture has defined so far. */
struct dictionary {
	struct names *names; /* for atoms and blanks */
	struct {
		void **items; /* by their numbers, less 1 */
		size_t count;
	} kinds[NR_RECORD_KINDS];
	struct member *members; /* of the type that comes next */
	size_t nr_members;
	uint64_t bytes;
	const char *excess; /* the limit that a failure was due to, if any */
};

/* All zeros is an empty one. */
struct interval {
	struct snapshot snapshot;
	/*
	 * Live rows that count what was allocated since the run began and is
	 * still there: only those that differ from the previous interval's.
	 */
	struct row *levels;
	size_t nr_levels;
	struct bandwidth bandwidth; /* if the recording has any */
};

/* All zeros is a closed one. What it has read lasts until it is closed. */
struct reader {
	FILE *stream;
	const char *name;
	struct run run;
	struct dictionary dictionary;
	struct placement_coder placements;
	struct buffer records;
	uint64_t nr_intervals;
	uint64_t start, end; /* of all those */
	uint64_t events; /* in all of them, so that no sum can wrap around */
	bool cut_short;
};

enum read_result {
	READ_FAILED = -1,
	READ_ALL,
	READ_ONE,
};

/*
 * Reads up to the first interval. @stream need not be seekable, and stays the
 * caller's. Call reader_close() in any case, and free @names after that.
 */
int reader_open(struct reader *reader, FILE *stream, const char *name,
		struct names *names, struct error *error);
void reader_close(struct reader *reader);

/* Fills an empty @interval. Call interval_free() in any case. */
enum read_result reader_next(struct reader *reader, struct interval *interval,
			     struct error *error);
void interval_free(struct interval *interval);

/* A struct or union that samples fell in, or that is part of one; or NULL. */
struct type *reader_find_type(const struct reader *reader, const char *name);

#endif
