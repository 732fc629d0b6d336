/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of pages and slab objects, with those that differ only in amount merged. */
#ifndef MEMNODE_MODEL_ROW_TABLE_H
#define MEMNODE_MODEL_ROW_TABLE_H

#include "model/snapshot.h"

/* All zeros is an empty one. */
struct row_table {
	struct row **rows; /* in the order that they came */
	size_t count;
	struct hash_table index;
};

/* The amount of the row that is like @row; zeros if there is none. */
struct amount row_table_amount(const struct row_table *table,
			       const struct row *row);

/* These add to that amount, or replace it. */
void row_table_add(struct row_table *table, const struct row *row);
void row_table_set(struct row_table *table, const struct row *row);

/* Forgets the rows that count nothing. */
void row_table_prune(struct row_table *table);

void row_table_free(struct row_table *table);

#endif
