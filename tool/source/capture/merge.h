/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up a capture's intervals into one snapshot, as stat would have taken it. */
#ifndef MEMNODE_SOURCE_CAPTURE_MERGE_H
#define MEMNODE_SOURCE_CAPTURE_MERGE_H

#include "source/capture/reader.h"
#include "source/capture/selection.h"

/* It is shown each selected interval, which lasts only for the call. */
struct interval_visitor {
	void (*visit)(const struct snapshot *interval, void *context);
	void *context;
};

/*
 * Reads on to the end of @selection, fills an empty @snapshot, and notes in the
 * reader's recording what it has read. Call snapshot_free() even if this fails.
 */
int capture_merge(struct reader *reader, const struct selection *selection,
		  struct interval_visitor visitor, struct snapshot *snapshot,
		  struct error *error);

#endif
