// SPDX-License-Identifier: GPL-2.0
/* An opened row: what its memory divides into, by stack and by process. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/tui/tui.h"
#include "util/alloc.h"
#include "util/text.h"
#include "output/text/parts.h"

#define MOST_STACKS 10
#define MOST_ROWS 5
#define LEAST_STACK_WIDTH 28
#define MOST_STACK_WIDTH 48

struct opened {
	const struct screen *screen;
	const struct sheet *sheet;
	const struct group *group;
};

/* Divides the row by @keys, into groups that start as all zeros. */
static void divide(const struct opened *opened, struct groups *parts,
		   const char *keys, size_t top)
{
	const struct sheet *sheet = opened->sheet;
	const struct snapshot *snapshot = sheet->report->snapshot;
	struct error error;

	key_list_parse(&parts->by, keys, &error);
	groups_init(parts, snapshot->nr_rows);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		if (sheet_lists(sheet, row) &&
		    !groups_compare_rows(&sheet->groups.by, opened->group->row,
					 row))
			groups_add(parts, row, &snapshot->topology);
	}
	groups_rank(parts, top);
}

static void print_title(const struct opened *opened, const char *title,
			const struct groups *parts)
{
	char *text = xstrcopy(title);

	if (parts->omitted)
		xappend(&text, ", ", "the largest %zu of %zu", parts->count,
			parts->count + parts->omitted);
	fputc('\n', opened->screen->stream);
	screen_title(opened->screen, text);
	free(text);
}

static void print_heading(const struct opened *opened)
{
	const struct sheet *sheet = opened->sheet;
	const struct group *group = opened->group;
	const struct row *row = group->row;
	char *text = xformat("%s %s", format_count(group->amount.count).text,
			     trackers[row->tracker].unit);

	if (row->access)
		xappend(&text, " ", "from node %d", row->cpu_node);
	else if (row->kind == MEMNODE_ROW_MOVE)
		xappend(&text, " ", "moved to node %d", row->to_node);
	else
		xappend(&text, " ", "allocated on node %d", row->alloc_node);
	if (row->home != NO_NODE)
		xappend(&text, ", ", "%s node %d",
			row->kind == MEMNODE_ROW_MOVE ? "from" : "at home on",
			row->home);
	if (row->kind == MEMNODE_ROW_FREE)
		xappend(&text, ", ", "freed on node %d", row->free_node);
	screen_bold(opened->screen, true);
	screen_paragraph(opened->screen, 0, INDENT, "%s", text);
	screen_bold(opened->screen, false);
	free(text);

	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct sheet_column *column = &sheet->columns[i];

		if (column->id.kind != SHEET_FIELD ||
		    column->id.field->style == FIELD_LINES)
			continue;
		text = sheet_cell(sheet, column, group);
		screen_paragraph(opened->screen, INDENT, SUBINDENT, "%s: %s",
				 column->id.field->name, text);
		free(text);
	}
	text_legend(opened->screen, group->labels);
}

/* A heading, and then the frames, each printable and at most @width wide. */
static void list_stack(struct strings *lines, const char *heading,
		       const struct frame *frame, size_t width)
{
	strings_add(lines, xstrcopy(heading));
	if (!frame->stack)
		strings_add(lines, xstrcopy("  not known"));
	for (size_t i = 0; frame->stack && frame->stack[i]; i++) {
		char *name = text_printable(frame->stack[i]);
		char *fitted = text_shorten(name, width - INDENT);

		strings_add(lines,
			    xformat("%c %s",
				    frame->stack[i] == frame->site ? '*' : ' ',
				    fitted));
		free(fitted);
		free(name);
	}
}

static void print_side_by_side(const struct screen *screen,
			       const struct strings *left,
			       const struct strings *right, size_t width)
{
	for (size_t i = 0; i < MAX(left->count, right->count); i++) {
		const char *first = i < left->count ? left->items[i] : "";

		screen_pad(screen, SUBINDENT);
		fputs(first, screen->stream);
		if (i < right->count) {
			screen_pad(screen, width + GAP - text_width(first));
			fputs(right->items[i], screen->stream);
		}
		fputc('\n', screen->stream);
	}
}

static void print_stack_pair(const struct screen *screen, const struct row *row)
{
	size_t room = screen->width - SUBINDENT, half = (room - GAP) / 2;
	bool beside = row_is_cross_node(row) && half >= LEAST_STACK_WIDTH;
	size_t width = beside ? MIN(half, MOST_STACK_WIDTH) : room;
	struct strings left = {}, right = {};

	list_stack(&left, "Allocated by", row->origin->frame, width);
	if (row_is_cross_node(row))
		list_stack(beside ? &right : &left, "Freed by", row->free_frame,
			   width);
	print_side_by_side(screen, &left, &right, width);
	strings_free(&left);
	strings_free(&right);
}

static void print_stacks(const struct opened *opened)
{
	struct groups parts = {};

	divide(opened, &parts, "stack,free_stack", MOST_STACKS);
	print_title(opened, "Stacks (* marks the site)", &parts);
	for (size_t i = 0; i < parts.count; i++) {
		const struct group *part = &parts.items[i];

		if (i)
			fputc('\n', opened->screen->stream);
		screen_paragraph(
			opened->screen, INDENT, SUBINDENT, "%s %s, %s",
			format_count(part->amount.count).text,
			trackers[part->row->tracker].unit,
			format_share(part->amount.count, parts.total).text);
		print_stack_pair(opened->screen, part->row);
	}
	groups_free(&parts);
}

static void print_table(const struct opened *opened, const char *title,
			const char *keys)
{
	struct section section = { .tracker = opened->group->row->tracker };
	bool moved = opened->sheet->choice->of_moves;
	struct groups *parts = moved ? &section.moves : &section.rows;

	divide(opened, parts, keys, MOST_ROWS);
	print_title(opened, title, parts);
	/* The title has said so, and --top is no remedy here. */
	parts->omitted = 0;
	if (moved)
		text_moves(opened->screen, &section);
	else
		text_rows(opened->screen, &section);
	groups_free(parts);
}

void describe_row(const struct screen *screen, const struct sheet *sheet,
		  const struct group *group)
{
	const struct opened opened = { screen, sheet, group };

	print_heading(&opened);
	if (group->row->access) {
		print_table(&opened, "Code", "process,symbol,op");
		print_table(&opened, "Data", "mapping,type,field");
		print_table(&opened, "First touch", "user_site,site");
		print_stacks(&opened);
	} else {
		print_stacks(&opened);
		print_table(&opened, "Processes",
			    row_is_cross_node(group->row) ?
				    "process,free_process,user_site" :
				    "process,user_site");
	}
}
