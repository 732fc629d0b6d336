/* SPDX-License-Identifier: GPL-2.0 */
/* A table of rows, in which those that differ only in their counts are merged. */
#ifndef MEMNODE_MODEL_ROW_TABLE_H
#define MEMNODE_MODEL_ROW_TABLE_H

#include "model/keys.h"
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

/* All zeros but for @by is an empty one. */
struct backlog {
	struct key_list by;
	struct row **rows;
	size_t count;
	struct hash_table index;
};

/* Adds the counter rows of @snapshot, whose names have been resolved. */
void backlog_add(struct backlog *backlog, const struct snapshot *snapshot);

/* Has the next names_prune() keep what the rows refer to. */
void backlog_keep_names(const struct backlog *backlog);

/* Empties it into @snapshot or, if that is NULL, just empties it. */
void backlog_move(struct backlog *backlog, struct snapshot *snapshot);

#endif
