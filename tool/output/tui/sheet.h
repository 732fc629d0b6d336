/* SPDX-License-Identifier: GPL-2.0 */
/* An interval's rows as one view lists them: grouped, searched and sorted. */
#ifndef MEMNODE_OUTPUT_TUI_SHEET_H
#define MEMNODE_OUTPUT_TUI_SHEET_H

#include "analysis/report.h"
#include "output/format.h"

enum sheet_column_kind {
	SHEET_RATE,
	SHEET_BYTES,
	SHEET_SHARE,
	SHEET_CPU_NODE,
	SHEET_HOME,
	SHEET_LAST_NODE, /* that freed it, or that it moved to */
	SHEET_NODES, /* all of those, on a narrow screen */
	SHEET_NOTE,
	SHEET_FIELD,
	SHEET_ASPECT,
};

/* All zeros is the rate. */
struct sheet_column_id {
	enum sheet_column_kind kind;
	const struct field *field;
	enum aspect aspect;
};

struct sheet_column {
	struct sheet_column_id id;
	const struct key *key; /* of the field */
	const char *heading;
};

/* What the user has chosen for a view. */
struct sheet_choice {
	enum memnode_tracker tracker;
	bool of_moves;
	struct key_list by;
	struct sheet_column_id sort;
	bool reversed;
};

struct sheet_line {
	const struct group *group;
	char *text; /* what it is sorted by, or else @number */
	uint64_t number;
};

/* All zeros is an empty one. */
struct sheet {
	const struct report *report;
	const struct sheet_choice *choice;
	const struct query *filters;
	struct groups groups;
	struct sheet_column *columns;
	size_t nr_columns, sorted_column;
	struct sheet_line *lines;
	size_t nr_lines;
};

/* The caller sets the first three members. @search may be empty. */
void sheet_fill(struct sheet *sheet, const char *search, size_t top,
		bool narrow);
void sheet_free(struct sheet *sheet);

/* Whether the row is in one of the sheet's groups. */
bool sheet_lists(const struct sheet *sheet, const struct row *row);

/* Returns a new, printable string. */
char *sheet_cell(const struct sheet *sheet, const struct sheet_column *column,
		 const struct group *group);

bool sheet_column_is_number(const struct sheet_column *column);

/* So many a second of the report's window, in five columns. */
struct figure short_rate(const struct report *report, uint64_t count);
uint64_t per_second(const struct report *report, uint64_t count);

#endif
