/* SPDX-License-Identifier: GPL-2.0 */
/* The accesses of one window, with equal ones merged, in bounded memory. */
#ifndef MEMNODE_MODEL_ACCESS_TABLE_H
#define MEMNODE_MODEL_ACCESS_TABLE_H

#include "model/snapshot.h"

/*
 * At this many rows the colder half is folded into overflow rows. So a row
 * that is folded has at most 2 / MAX_ACCESS_ROWS of the samples so far.
 */
#define MAX_ACCESS_ROWS 131072

/* All zeros is an empty one. */
struct access_table {
	struct access **items;
	size_t count;
	struct hash_table index;
	uint64_t folded; /* samples */
};

void access_table_add(struct access_table *table, const struct access *access,
		      struct names *names);

/* Adds a row that takes over @access. */
void snapshot_add_access(struct snapshot *snapshot, struct access *access,
			 struct names *names);

/* Empties @table into the rows of @snapshot. */
void access_table_move(struct access_table *table, struct snapshot *snapshot,
		       struct names *names);

void access_table_free(struct access_table *table);

#endif
