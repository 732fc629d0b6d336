// SPDX-License-Identifier: GPL-2.0
/* The ranked rows, and the list of keys that they can be grouped by. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/tui/terminal.h"
#include "output/tui/tui.h"
#include "util/alloc.h"
#include "util/text.h"
#include "output/words.h"

/* Columns are as wide as these rows need too, so they keep still in a scroll. */
#define MEASURED_ROWS 100
#define SHORTEST_NAME 16
#define BAR_WIDTH 12
#define KEY_NAME_WIDTH 14

struct grid {
	const struct sheet *sheet;
	int *widths; /* 0 for a column that is not shown */
	int margin, gap;
	int bar; /* its width, or 0 */
};

static bool is_name(const struct sheet_column *column)
{
	return column->id.kind >= SHEET_FIELD &&
	       !sheet_column_is_number(column);
}

static void measure(struct grid *grid, size_t first, size_t count)
{
	const struct sheet *sheet = grid->sheet;
	size_t end = MIN(first + count, sheet->nr_lines);

	for (size_t line = first; line < end; line++) {
		for (size_t i = 0; i < sheet->nr_columns; i++) {
			char *text = sheet_cell(sheet, &sheet->columns[i],
						sheet->lines[line].group);

			grid->widths[i] = MAX(grid->widths[i],
					      (int)text_width(text));
			free(text);
		}
	}
}

static int total_width(const struct grid *grid, bool shortened)
{
	int total = grid->margin - grid->gap;

	for (size_t i = 0; i < grid->sheet->nr_columns; i++) {
		int width = grid->widths[i];

		if (shortened && is_name(&grid->sheet->columns[i]))
			width = MIN(width, SHORTEST_NAME);
		if (width)
			total += grid->gap + width;
	}
	return total;
}

static bool shorten_widest(struct grid *grid)
{
	int *widest = NULL;

	for (size_t i = 0; i < grid->sheet->nr_columns; i++) {
		if (is_name(&grid->sheet->columns[i]) &&
		    grid->widths[i] > (widest ? *widest : SHORTEST_NAME))
			widest = &grid->widths[i];
	}
	if (widest)
		(*widest)--;
	return widest;
}

/* Returns how many it could hide, which is all but the last. */
static size_t hide_fields(struct grid *grid, size_t wanted)
{
	const struct sheet *sheet = grid->sheet;
	size_t hidden = 0;

	for (size_t i = 0; i + 1 < sheet->nr_columns && hidden < wanted; i++) {
		if (sheet->columns[i].id.kind >= SHEET_FIELD) {
			grid->widths[i] = 0;
			hidden++;
		}
	}
	return hidden;
}

/* Sizes and shares give way first, then the middles of names. */
static void fit(struct grid *grid, int width)
{
	const struct sheet *sheet = grid->sheet;

	if (total_width(grid, false) + grid->gap + BAR_WIDTH <= width &&
	    grid->margin && terminal_is_unicode())
		grid->bar = BAR_WIDTH;
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		enum sheet_column_kind kind = sheet->columns[i].id.kind;

		if ((kind == SHEET_BYTES || kind == SHEET_SHARE) &&
		    i != sheet->sorted_column &&
		    total_width(grid, true) > width)
			grid->widths[i] = 0;
	}
	while (total_width(grid, false) > width && shorten_widest(grid))
		;
}

static bool crosses(const struct sheet_column *column, const struct row *row)
{
	bool is_move = row->kind == MEMNODE_ROW_MOVE;
	bool moved = is_move && !row_is_local_move(row);
	bool remote = !is_move && row_is_remote(row);

	switch (column->id.kind) {
	case SHEET_HOME:
		return remote;
	case SHEET_LAST_NODE:
		return moved || row_is_cross_node(row);
	case SHEET_NODES:
		return moved || remote || row_is_cross_node(row);
	default:
		return false;
	}
}

static enum style crossing_style(enum style line)
{
	return line == STYLE_SELECTED ? STYLE_SELECTED_CROSSING :
					STYLE_CROSSING;
}

static void draw_bar(const struct grid *grid, int y, int x,
		     const struct group *group, enum style line)
{
	static const char *const eighths[] = { "▏", "▎", "▍", "▌",
					       "▋", "▊", "▉", "█" };
	static const struct sheet_column nodes = { .id.kind = SHEET_NODES };
	double share = (double)group->amount.count /
		       (double)MAX(grid->sheet->groups.total, 1);
	enum style style = line == STYLE_SELECTED ? line : STYLE_KEY;

	if (crosses(&nodes, group->row))
		style = crossing_style(line);
	for (int left = (int)(share * grid->bar * 8 + 0.5); left > 0; left -= 8)
		x = terminal_put(y, x, style, eighths[MIN(left, 8) - 1]);
}

static void draw_cell(const struct grid *grid, size_t index, int y, int x,
		      enum style style, const char *text)
{
	int width = grid->widths[index];
	char *shortened;

	if (sheet_column_is_number(&grid->sheet->columns[index])) {
		terminal_right(y, x, width, style, text);
		return;
	}
	shortened = text_shorten(text, (size_t)width);
	terminal_left(y, x, width, style, shortened);
	free(shortened);
}

/* Without a @group, the headings. */
static void draw_line(const struct grid *grid, int y, const struct group *group,
		      enum style style)
{
	const struct sheet *sheet = grid->sheet;
	int x = grid->margin;

	terminal_fill(y, 0, terminal_width(), style);
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct sheet_column *column = &sheet->columns[i];
		enum style own = style;
		char *text;

		if (!grid->widths[i])
			continue;
		if (!group && i == sheet->sorted_column)
			own = STYLE_SORTED;
		if (group && crosses(column, group->row))
			own = crossing_style(style);
		text = group ? sheet_cell(sheet, column, group) :
			       xstrcopy(column->heading);
		draw_cell(grid, i, y, x, own, text);
		free(text);
		x += grid->widths[i] + grid->gap;

		if (column->id.kind != SHEET_SHARE || !grid->bar)
			continue;
		if (group)
			draw_bar(grid, y, x, group, style);
		x += grid->bar + grid->gap;
	}
	if (!group && x - grid->gap > terminal_width())
		terminal_put(y, terminal_width() - 1, STYLE_SORTED, ">");
}

static void draw_no_rows(const struct tui *tui, int y)
{
	const struct section *section = tui_section(tui);
	const char *reason = query_no_rows(&tui->filters, section->tracker);

	if (section->unavailable)
		reason = "Unavailable; press i for the reason.";
	else if (tui->sheet.groups.count)
		reason = "No row matches the search.";
	else if (tui->view == VIEW_MOVES)
		reason = "No pages moved between nodes.";
	terminal_put(y, 1, STYLE_DIM, reason);
}

void draw_rows(struct tui *tui, struct band band)
{
	const struct sheet *sheet = &tui->sheet;
	bool narrow = sheet->columns[1].id.kind == SHEET_NODES;
	struct grid grid = {
		.sheet = sheet,
		.widths = xzalloc(sheet->nr_columns, sizeof(int)),
		.margin = !narrow,
		.gap = narrow ? 1 : GAP,
	};
	struct scroll *rows = &tui->rows;

	tui->page_height = band.height - 1;
	scroll_settle(rows, sheet->nr_lines, tui->page_height);
	for (size_t i = 0; i < sheet->nr_columns; i++)
		grid.widths[i] = (int)strlen(sheet->columns[i].heading);
	measure(&grid, 0, MEASURED_ROWS);
	measure(&grid, rows->top, (size_t)tui->page_height);
	tui->hidden_fields = hide_fields(&grid, tui->hidden_fields);
	fit(&grid, tui->width);

	draw_line(&grid, band.y, NULL, STYLE_HEADINGS);
	for (int i = 0; i < tui->page_height; i++) {
		size_t line = rows->top + (size_t)i;

		if (line < sheet->nr_lines)
			draw_line(&grid, band.y + 1 + i,
				  sheet->lines[line].group,
				  line == rows->cursor ? STYLE_SELECTED :
							 STYLE_PLAIN);
	}
	if (!sheet->nr_lines && tui->page_height)
		draw_no_rows(tui, band.y + 1);
	free(grid.widths);
}

static void draw_key(const struct tui *tui, int y, size_t index)
{
	const struct key *key = tui_key_at(tui, index);
	bool chosen = key_list_has(&tui->choices[tui->view].by, key);
	bool selected = index == tui->keys.cursor;
	enum style style = chosen ? STYLE_BOLD : STYLE_PLAIN;
	int x;

	if (selected) {
		style = STYLE_SELECTED;
		terminal_fill(y, 0, tui->width, style);
	}
	x = terminal_put(y, 1, style, chosen ? "[x] " : "[ ] ");
	terminal_put(y, x, style, key->name);
	terminal_put(y, x + KEY_NAME_WIDTH, selected ? style : STYLE_DIM,
		     key->help);
}

void draw_key_list(struct tui *tui, struct band band)
{
	const struct key_list *by = &tui->choices[tui->view].by;
	char *heading = xstrcopy(" Group by nodes");
	size_t count = 0;

	for (size_t i = 0; i < by->nr_keys; i++)
		xappend(&heading, ", ", "%s", by->keys[i]->name);
	terminal_left(band.y, 0, tui->width, STYLE_HEADINGS, heading);
	free(heading);

	while (tui_key_at(tui, count))
		count++;
	tui->page_height = band.height - 1;
	scroll_settle(&tui->keys, count, tui->page_height);
	for (int i = 0; i < tui->page_height; i++) {
		if (tui->keys.top + (size_t)i < count)
			draw_key(tui, band.y + 1 + i,
				 tui->keys.top + (size_t)i);
	}
}
