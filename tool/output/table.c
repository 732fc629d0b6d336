// SPDX-License-Identifier: GPL-2.0
/* Fits a table's columns to a width, and prints rows of text under them. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/table.h"
#include "util/alloc.h"
#include "util/text.h"

#define SHORTEST_NAME 20
#define BELOW_INDENT 6

struct below {
	const char *heading;
	char *text;
};

struct table_row {
	char **cells; /* printable, or NULL */
	size_t nr_cells;
	struct below *below;
	size_t nr_below;
	enum heat heat;
};

struct table *table_new(void)
{
	struct table *table = xzalloc(1, sizeof(*table));

	table->margin = INDENT;
	table->gap = GAP;
	table->shortest = SHORTEST_NAME;
	return table;
}

struct column *table_column(struct table *table, const char *heading,
			    unsigned int flags)
{
	struct column *column = array_push(table->columns, table->nr_columns);

	column->heading = figure_of("%s", heading);
	column->flags = flags;
	column->width = strlen(column->heading.text);
	return column;
}

void table_row(struct table *table)
{
	array_push(table->rows, table->nr_rows)->cells =
		xzalloc(table->nr_columns, sizeof(char *));
}

void table_cell(struct table *table, const char *raw)
{
	struct table_row *row = &table->rows[table->nr_rows - 1];
	struct column *column = &table->columns[row->nr_cells];
	char *text = raw ? text_printable(raw) : NULL;

	column->width = MAX(column->width, text_width(text ?: "-"));
	row->cells[row->nr_cells++] = text;
}

void table_take_cell(struct table *table, char *raw)
{
	table_cell(table, raw);
	free(raw);
}

void table_heat(struct table *table, enum heat heat)
{
	table->rows[table->nr_rows - 1].heat = heat;
}

void table_below(struct table *table, const char *heading, const char *raw)
{
	struct table_row *row = &table->rows[table->nr_rows - 1];

	*array_push(row->below,
		    row->nr_below) = (struct below){ heading, xstrcopy(raw) };
}

static size_t least_width(const struct table *table,
			  const struct column *column)
{
	if (column->flags & COLUMN_SHORTEN)
		return MIN(column->width, table->shortest);
	return column->width;
}

static size_t total_width(const struct table *table, bool shortened)
{
	size_t total = table->margin;

	for_each_column(column, table) {
		if (column->placement == PLACED_INLINE)
			total += table->gap +
				 (shortened ? least_width(table, column) :
					      column->width);
	}
	return total - table->gap;
}

/* Takes columns with @flag into the row, from the left, while they fit. */
static void admit(struct table *table, enum column_flag flag, size_t width)
{
	for_each_column(column, table) {
		enum column_placement before = column->placement;

		if (!(column->flags & flag))
			continue;
		column->placement = PLACED_INLINE;
		if (total_width(table, flag == COLUMN_FOLD) > width)
			column->placement = before;
	}
}

static bool shorten_widest(struct table *table)
{
	struct column *widest = NULL;

	for_each_column(column, table) {
		if (column->placement == PLACED_INLINE &&
		    column->width > least_width(table, column) &&
		    (!widest || column->width > widest->width))
			widest = column;
	}
	if (widest)
		widest->width--;
	return widest;
}

void table_fit(struct table *table, size_t width)
{
	for_each_column(column, table) {
		if (column->flags & (COLUMN_SPARE | COLUMN_HIDDEN))
			column->placement = PLACED_NOWHERE;
		else if (column->flags & COLUMN_FOLD)
			column->placement = PLACED_BELOW;
		else
			column->placement = PLACED_INLINE;
	}
	admit(table, COLUMN_FOLD, width);
	admit(table, COLUMN_SPARE, width);
	for_each_column(column, table) {
		if ((column->flags & COLUMN_DROP) &&
		    total_width(table, true) > width)
			column->placement = PLACED_NOWHERE;
	}
	while (total_width(table, false) > width && shorten_widest(table))
		;
}

/* Without a @row, the headings. Padding waits for text, so none ends a line. */
static void print_cells(const struct table *table, const struct table_row *row,
			const struct screen *screen)
{
	size_t pad = 0;

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->columns[i];
		size_t spare, before;
		char *text;

		if (column->placement != PLACED_INLINE)
			continue;
		text = text_shorten(row ? row->cells[i] ?: "-" :
					  column->heading.text,
				    column->width);
		spare = column->width - text_width(text);
		before = column->flags & COLUMN_RIGHT ? spare : 0;
		pad += before;
		if (text[0]) {
			screen_printf(screen, "%*s%s", (int)pad, "", text);
			pad = 0;
		}
		pad += spare - before + table->gap;
		free(text);
	}
}

/* Returns the column at which @text began. */
static size_t print_headed(const struct screen *screen, const char *heading,
			   const char *text)
{
	size_t column = BELOW_INDENT + strlen(heading) + strlen(": ");

	screen_pad(screen, BELOW_INDENT);
	while (*heading)
		screen_printf(screen, "%c", tolower((unsigned char)*heading++));
	screen_printf(screen, ":");
	screen_finish_line(screen, column - 1, column, text);
	return column;
}

static void print_below(const struct table *table, const struct table_row *row,
			const struct screen *screen)
{
	size_t indent = BELOW_INDENT;

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->columns[i];

		if (column->placement == PLACED_BELOW && row->cells[i] &&
		    row->cells[i][0])
			print_headed(screen, column->heading.text,
				     row->cells[i]);
	}
	for (size_t i = 0; i < row->nr_below; i++) {
		const struct below *below = &row->below[i];

		if (below->heading)
			indent = print_headed(screen, below->heading,
					      below->text);
		else
			screen_paragraph(screen, indent, indent, "%s",
					 below->text);
	}
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr_rows; i++) {
		struct table_row *row = &table->rows[i];

		while (row->nr_cells)
			free(row->cells[--row->nr_cells]);
		while (row->nr_below)
			free(row->below[--row->nr_below].text);
		free(row->cells);
		free(row->below);
	}
	free(table->rows);
	free(table->columns);
	free(table);
}

void table_print(struct table *table, const struct screen *screen)
{
	if (table->nr_rows) {
		table_fit(table, screen->width);
		screen_pad(screen, table->margin);
		screen_bold(screen, true);
		print_cells(table, NULL, screen);
		screen_bold(screen, false);
		screen_newline(screen);
	}
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct table_row *row = &table->rows[i];

		if (row->heat)
			screen_heat(screen, row->heat);
		screen_pad(screen, table->margin);
		print_cells(table, row, screen);
		screen_newline(screen);
		if (row->heat)
			screen_heat(screen, HEAT_NONE);
		print_below(table, row, screen);
	}
	table_free(table);
}
