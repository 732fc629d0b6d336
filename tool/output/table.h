/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table: its columns, how they fit a width, and rows of text to print.
 * listing.h makes the columns and cells for groups of rows, in every format.
 */
#ifndef MEMNODE_OUTPUT_TABLE_H
#define MEMNODE_OUTPUT_TABLE_H

#include "model/groups.h"
#include "output/format.h"
#include "output/screen.h"

/* How a column is aligned, and how it gives way if the table is too wide. */
enum column_flag {
	COLUMN_RIGHT = BIT(0),
	COLUMN_SPARE = BIT(1), /* shown only if no cell must be shortened */
	COLUMN_DROP = BIT(2), /* left out if shortening is not enough */
	COLUMN_FOLD = BIT(3), /* or else moved under each row */
	COLUMN_SHORTEN = BIT(4), /* its long cells may lose their middles */
	COLUMN_HIDDEN = BIT(5),
};

enum column_placement {
	PLACED_INLINE,
	PLACED_BELOW,
	PLACED_NOWHERE,
};

/* What a column shows of a group, in the order in which people see them. */
enum cell_kind {
	CELL_OTHER, /* the table's maker supplies the text */
	CELL_COUNT,
	CELL_BYTES,
	CELL_REQUESTED,
	CELL_SHARE,
	CELL_FOREIGN,
	CELL_CPU_NODE,
	CELL_ALLOC_NODE,
	CELL_HOME,
	CELL_FREE_NODE,
	CELL_TO_NODE,
	CELL_PATH, /* all the nodes, such as "0>0>1" */
	CELL_LABELS,
	CELL_FIELD, /* of a key */
	CELL_CLASS, /* the share of one class of an aspect */
	CELL_LATENCY, /* the mean */
	CELL_ASPECT, /* all of an aspect */
	NR_CELL_KINDS
};

struct column {
	struct figure heading;
	unsigned int flags; /* enum column_flag */
	size_t width; /* of the widest cell, until table_fit() narrows it */
	enum column_placement placement; /* from table_fit() */

	/* In a table of groups. */
	enum cell_kind kind;
	const char *name; /* in JSON and CSV */
	const struct key *key;
	const struct field *field;
	enum aspect aspect;
	unsigned int bucket;
};

struct table {
	struct column *columns;
	size_t nr_columns;
	size_t margin, gap; /* before the first column, and between two */
	size_t shortest; /* the width to which a column may be shortened */
	struct table_row *rows; /* only for table_print() */
	size_t nr_rows;

	/* In a table of groups. */
	const struct groups *groups;
	enum memnode_tracker tracker;
	bool of_moves;
	uint64_t
		window; /* in nanoseconds; if set, amounts are shown as rates */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @column is declared here */
#define for_each_column(column, table)                                  \
	for (struct column *column = (table)->columns;                  \
	     (size_t)(column - (table)->columns) < (table)->nr_columns; \
	     column++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct table *table_new(void);
void table_free(struct table *table);

/* Add all columns before any row. The result lasts until the next call. */
struct column *table_column(struct table *table, const char *heading,
			    unsigned int flags);

/* Places the columns and narrows them, to fit @width as far as they allow. */
void table_fit(struct table *table, size_t width);

/* Starts a row, whose cells then come in order. NULL is shown as "-". */
void table_row(struct table *table);
void table_cell(struct table *table, const char *raw);
void table_take_cell(struct table *table, char *raw); /* and frees @raw */

/* Colours the row. */
void table_heat(struct table *table, enum heat heat);

/* Adds a line under the row, after @heading, or after as much space if NULL. */
void table_below(struct table *table, const char *heading, const char *raw);

/* Fits the table, prints it unless it has no rows, and frees it. */
void table_print(struct table *table, const struct screen *screen);

#endif
