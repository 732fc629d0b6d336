// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <libsmartcols.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"
#include "output/table.h"

#define SHORTEST_NAME 20
#define BELOW_INDENT 6

enum placement {
	PLACED_INLINE,
	PLACED_BELOW,
	PLACED_NOWHERE,
};

struct column {
	const char *heading;
	unsigned int flags;
	size_t width;
	enum placement placement;
};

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

struct table {
	struct column *columns;
	size_t nr_columns;
	struct table_row *rows;
	size_t nr_rows;
};

struct table *table_new(void)
{
	return xzalloc(1, sizeof(struct table));
}

void table_column(struct table *table, const char *heading, unsigned int flags)
{
	*array_push(table->columns, table->nr_columns) = (struct column){
		.heading = heading,
		.flags = flags,
		.width = strlen(heading),
	};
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

	if (text && text_width(text) > column->width)
		column->width = text_width(text);
	row->cells[row->nr_cells++] = text;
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

static size_t least_width(const struct column *column)
{
	if ((column->flags & COLUMN_SHORTEN) && column->width > SHORTEST_NAME)
		return SHORTEST_NAME;
	return column->width;
}

static size_t total_width(const struct table *table, bool shortened)
{
	size_t total = INDENT;

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->columns[i];

		if (column->placement == PLACED_INLINE)
			total += GAP + (shortened ? least_width(column) :
						    column->width);
	}
	return total - GAP;
}

/* Takes columns with @flag into the row, from the left, while they fit. */
static void admit(struct table *table, enum column_flag flag, size_t width)
{
	for (size_t i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];
		enum placement before = column->placement;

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

	for (size_t i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];

		if (column->placement == PLACED_INLINE &&
		    column->width > least_width(column) &&
		    (!widest || column->width > widest->width))
			widest = column;
	}
	if (widest)
		widest->width--;
	return widest;
}

static void fit(struct table *table, size_t width)
{
	for (size_t i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];

		if (column->flags & COLUMN_FOLD)
			column->placement = PLACED_BELOW;
		if (column->flags & COLUMN_SPARE)
			column->placement = PLACED_NOWHERE;
	}
	admit(table, COLUMN_FOLD, width);
	admit(table, COLUMN_SPARE, width);
	while (total_width(table, false) > width && shorten_widest(table))
		;
}

static void align_row(const struct table *table, const struct table_row *row,
		      struct libscols_table *aligned)
{
	struct libscols_line *line =
		must_exist(scols_table_new_line(aligned, NULL));
	size_t position = 0;

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->columns[i];
		const char *cell = row->cells[i] ? row->cells[i] : "-";

		if (column->placement == PLACED_INLINE)
			scols_line_refer_data(line, position++,
					      text_shorten(cell,
							   column->width));
	}
}

/* Returns a new string, with a line for the headings and one for each row. */
static char *align(const struct table *table)
{
	struct libscols_table *aligned = must_exist(scols_new_table());
	char *text = NULL;

	scols_table_set_termforce(aligned, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(aligned, true);
	scols_table_set_column_separator(aligned, "  ");

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->columns[i];
		int flags = column->flags & COLUMN_RIGHT ? SCOLS_FL_RIGHT : 0;

		if (column->placement == PLACED_INLINE)
			must_exist(scols_table_new_column(
				aligned, column->heading, 0, flags));
	}
	for (size_t i = 0; i < table->nr_rows; i++)
		align_row(table, &table->rows[i], aligned);

	scols_print_table_to_string(aligned, &text);
	scols_unref_table(aligned);
	return must_exist(text);
}

/* Prints the first of @lines, and returns the rest. */
static const char *print_line(const struct screen *screen, const char *lines,
			      bool bold)
{
	size_t length = strcspn(lines, "\n"), shown = length;

	while (shown && lines[shown - 1] == ' ')
		shown--;
	screen_pad(screen, INDENT);
	if (bold)
		screen_bold(screen, true);
	fwrite(lines, 1, shown, screen->stream);
	if (bold)
		screen_bold(screen, false);
	fputc('\n', screen->stream);
	return lines + length + (lines[length] != '\0');
}

/* Returns the column at which @text began. */
static size_t print_headed(const struct screen *screen, const char *heading,
			   const char *text)
{
	size_t column = BELOW_INDENT + strlen(heading) + strlen(": ");

	screen_pad(screen, BELOW_INDENT);
	while (*heading)
		fputc(tolower((unsigned char)*heading++), screen->stream);
	fputc(':', screen->stream);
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
			print_headed(screen, column->heading, row->cells[i]);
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

static void table_free(struct table *table)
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
	const char *rest;
	char *lines;

	if (table->nr_rows) {
		fit(table, screen->width);
		lines = align(table);
		rest = print_line(screen, lines, true);
		for (size_t i = 0; i < table->nr_rows; i++) {
			enum heat heat = table->rows[i].heat;

			if (heat)
				screen_heat(screen, heat);
			rest = print_line(screen, rest, false);
			if (heat)
				screen_heat(screen, HEAT_NONE);
			print_below(table, &table->rows[i], screen);
		}
		free(lines);
	}
	table_free(table);
}
