/* SPDX-License-Identifier: GPL-2.0 */
/* A table that adapts to the screen's width without losing what was asked for. */
#ifndef MEMNODE_OUTPUT_TABLE_H
#define MEMNODE_OUTPUT_TABLE_H

#include "output/screen.h"

/* With none of the last three, a column always stays as it is. */
enum column_flag {
	COLUMN_RIGHT = BIT(0),
	COLUMN_SPARE = BIT(1), /* shown only if there is room to spare */
	COLUMN_SHORTEN = BIT(2), /* its long cells may lose their middles */
	COLUMN_FOLD = BIT(3), /* may move to a line under each row */
};

struct table;

struct table *table_new(void);

/* Add all columns first. @heading must outlive the table. */
void table_column(struct table *table, const char *heading, unsigned int flags);

/* Starts a row, whose cells then come in order. NULL is shown as "-". */
void table_row(struct table *table);
void table_cell(struct table *table, const char *raw);

/* Colours the row. */
void table_heat(struct table *table, enum heat heat);

/* Adds a line under the row, after @heading, or after as much space if NULL. */
void table_below(struct table *table, const char *heading, const char *raw);

/* Prints the table, and frees it. */
void table_print(struct table *table, const struct screen *screen);

#endif
