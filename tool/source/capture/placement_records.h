/* SPDX-License-Identifier: GPL-2.0 */
/* Placements as a capture's records, each with what changed since the last. */
#ifndef MEMNODE_SOURCE_CAPTURE_PLACEMENT_RECORDS_H
#define MEMNODE_SOURCE_CAPTURE_PLACEMENT_RECORDS_H

#include "model/placement.h"
#include "source/capture/format.h"
#include "source/capture/wire.h"

#define NR_PLACEMENT_RECORDS (RECORD_DEVICE - RECORD_PLACEMENT + 1)

/* One placement's records of one kind, with all of their fields. */
struct record_list {
	struct buffer *records;
	size_t count;
	struct hash_table positions; /* for the writer: by key, plus one */
	size_t next; /* the one after that which last served as a base */
};

/* It writes or reads one capture's placements. All zeros is a new one. */
struct placement_coder {
	struct record_list previous[NR_PLACEMENT_RECORDS];
	struct record_list current[NR_PLACEMENT_RECORDS];
	size_t bytes, items; /* of the current one */
	const char *excess; /* the limit that a failure was due to, if any */
};

/* Appends to @records. Returns false if @placement is beyond a limit. */
bool placement_encode(struct placement_coder *coder,
		      const struct placement *placement,
		      struct buffer *records);

/*
 * Adds a record to an interval's *@placement, which is NULL before the first.
 * Returns false for one that is malformed, or beyond a limit.
 */
bool placement_decode(struct placement_coder *coder, enum record_kind kind,
		      struct span fields, struct placement **placement);

void placement_coder_free(struct placement_coder *coder);

#endif
