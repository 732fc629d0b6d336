/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot that one thread can read while another goes on learning names. */
#ifndef MEMNODE_MODEL_DETACH_H
#define MEMNODE_MODEL_DETACH_H

#include "model/snapshot.h"

/* All zeros is none. */
struct copies {
	struct hash_table records;
	struct atoms owner_atoms;
};

/*
 * Points the rows of a resolved @snapshot at copies of their records, which
 * @copies then owns. Of its names it needs only the atoms that are never
 * pruned, and those do not change.
 */
void snapshot_detach(struct snapshot *snapshot, struct copies *copies);
void copies_free(struct copies *copies);

#endif
