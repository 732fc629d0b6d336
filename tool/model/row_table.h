/* SPDX-License-Identifier: GPL-2.0 */
/* The table of rows, in which those that differ only in their counts merge. */
#ifndef MEMNODE_MODEL_ROW_TABLE_H
#define MEMNODE_MODEL_ROW_TABLE_H

#include "model/keys.h"

/*
 * At this many rows of accesses, the colder half goes into overflow rows. So a
 * row that goes there has at most 2 / MAX_ACCESS_ROWS of the samples so far.
 */
#define MAX_ACCESS_ROWS 131072

/* All zeros is an empty one. It holds copies of the rows that it is given. */
struct row_table {
	/* If set, rows that these keys cannot tell apart are merged too. */
	const struct key_list *by;
	struct row **rows; /* in the order that they came */
	size_t count;
	struct hash_table index;
	uint64_t overflow_samples; /* that row_table_add_samples() put there */
};

/* The amount of the row that is like @row; zeros if there is none. */
struct amount row_table_amount(const struct row_table *table,
			       const struct row *row);

/* These add to that row, or replace it. */
void row_table_add(struct row_table *table, const struct row *row);
void row_table_set(struct row_table *table, const struct row *row);

/* Adds the allocations, frees and moves of @snapshot. */
void row_table_add_events(struct row_table *table,
			  const struct snapshot *snapshot);

/* Adds a row of accesses, and keeps the table below MAX_ACCESS_ROWS. */
void row_table_add_samples(struct row_table *table, const struct row *row,
			   struct names *names);

/* Forgets the rows that count nothing. */
void row_table_prune(struct row_table *table);

/* Calls names_keep() for each row. */
void row_table_keep_names(const struct row_table *table);

/* Both leave it empty, with the same keys. */
void row_table_move(struct row_table *table, struct snapshot *snapshot);
void row_table_free(struct row_table *table);

#endif
