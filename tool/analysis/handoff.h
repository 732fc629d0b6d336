/* SPDX-License-Identifier: GPL-2.0 */
/* Which frees show that memory went from a producer to a distant consumer. */
#ifndef MEMNODE_ANALYSIS_HANDOFF_H
#define MEMNODE_ANALYSIS_HANDOFF_H

#include "model/snapshot.h"

/* What one window says about its unmapped and evicted pages. */
struct handoffs {
	const struct snapshot *snapshot;
	struct hash_table allocated, released, sampled; /* tallies */
};

/*
 * Judges by the row alone, and accepts any unmapping or eviction. It is for a
 * caller that waits for those to recur, as an alert does.
 */
bool row_may_be_handoff(const struct row *row);

/* @snapshot must be resolved, and outlive the result. */
struct handoffs handoffs_survey(const struct snapshot *snapshot);

/* Whether @row, one of the snapshot's, is a handoff. */
bool handoffs_include(const struct handoffs *handoffs, const struct row *row);

void handoffs_free(struct handoffs *handoffs);

#endif
