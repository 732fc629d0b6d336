/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a capture, interval by interval. */
#ifndef MEMNODE_SOURCE_CAPTURE_WRITER_H
#define MEMNODE_SOURCE_CAPTURE_WRITER_H

#include <stdio.h>

#include "model/row_table.h"
#include "source/capture/format.h"
#include "source/capture/placement_records.h"
#include "source/capture/wire.h"

/* All zeros is a new one. */
struct encoder {
	struct buffer records; /* of the chunk that is being made */
	uint64_t nr_chunks;
	struct hash_table written; /* the names */
	uint64_t nr_written[NR_RECORD_KINDS];
};

struct writer {
	FILE *stream; /* which the caller flushes, and checks for errors */
	struct encoder encoder;
	struct row_table levels; /* as of the last interval */
	struct placement_coder placements;
	uint64_t nr_intervals;
};

void writer_start(struct writer *writer, FILE *stream, const struct run *run);

/*
 * The live rows of @held are all that was allocated since the run began and is
 * still there. Fails if the interval is too large for a capture.
 */
int writer_add(struct writer *writer, const struct snapshot *interval,
	       const struct snapshot *held, const struct run_facts *facts,
	       struct error *error);

/*
 * Forgets the entries that @names no longer has. Those of the rows in
 * @writer->levels must still be there.
 */
void writer_forget(struct writer *writer, const struct names *names);

/* Without this, the capture reads as one that was cut short. */
void writer_finish(struct writer *writer);

void writer_free(struct writer *writer);

#endif
