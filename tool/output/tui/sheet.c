// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/tui/sheet.h"
#include "util/alloc.h"
#include "util/text.h"
#include "output/text/parts.h"
#include "output/text/columns.h"

uint64_t per_second(const struct report *report, uint64_t count)
{
	uint64_t time = report->snapshot->end - report->snapshot->start;

	return (uint64_t)((double)count * NSEC_PER_SEC / (double)MAX(time, 1) +
			  0.5);
}

struct figure short_rate(const struct report *report, uint64_t count)
{
	uint64_t rate = per_second(report, count);

	return count && !rate ? (struct figure){ "<1" } : format_short(rate);
}

bool sheet_lists(const struct sheet *sheet, const struct row *row)
{
	const struct sheet_choice *choice = sheet->choice;

	if (row->tracker != choice->tracker ||
	    !query_counts(sheet->filters, row))
		return false;
	if (choice->of_moves || row->kind == MEMNODE_ROW_MOVE)
		return choice->of_moves && row->kind == MEMNODE_ROW_MOVE &&
		       key_list_shows(&choice->by, row);
	return (row->access || row->kind != MEMNODE_ROW_ALLOC) &&
	       query_lists(sheet->filters, row);
}

static void group_rows(struct sheet *sheet)
{
	const struct snapshot *snapshot = sheet->report->snapshot;
	struct groups *groups = &sheet->groups;

	groups->by = sheet->choice->by;
	if (sheet->choice->tracker == MEMNODE_TRACKER_ACCESS) {
		groups->columns = sheet->filters->columns;
		groups->op_by_period =
			sheet->report->facts->sampling.separate_ops;
	}
	groups_init(groups, snapshot->nr_rows);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (sheet_lists(sheet, &snapshot->rows[i]))
			groups_add(groups, &snapshot->rows[i],
				   &snapshot->topology);
	}
	groups_rank(groups, ALL_ROWS);
}

static struct sheet_column *add_column(struct sheet *sheet,
				       enum sheet_column_kind kind,
				       const char *heading)
{
	struct sheet_column *column = array_push(sheet->columns,
						 sheet->nr_columns);

	column->id.kind = kind;
	column->heading = heading;
	return column;
}

static void add_node_columns(struct sheet *sheet)
{
	if (sheet->choice->of_moves) {
		add_column(sheet, SHEET_HOME, "FROM");
		add_column(sheet, SHEET_LAST_NODE, "TO");
	} else if (sheet->choice->tracker == MEMNODE_TRACKER_ACCESS) {
		add_column(sheet, SHEET_CPU_NODE, "FROM");
		add_column(sheet, SHEET_HOME, "HOME");
	} else {
		add_column(sheet, SHEET_CPU_NODE, "ALLOC");
		add_column(sheet, SHEET_HOME, "HOME");
		add_column(sheet, SHEET_LAST_NODE, "FREE");
	}
}

static void add_key_columns(struct sheet *sheet, const struct key *key)
{
	for (const struct field *field = key->fields; field->name; field++) {
		struct sheet_column *column;

		if (!field->heading)
			continue;
		column = add_column(sheet, SHEET_FIELD, field->heading);
		column->id.field = field;
		column->key = key;
	}
}

static bool has_notes(const struct groups *groups)
{
	for (size_t i = 0; i < groups->count; i++) {
		if (groups->items[i].labels)
			return true;
	}
	return false;
}

static void add_columns(struct sheet *sheet, bool narrow)
{
	static const char *const rates[NR_TRACKERS] = {
		[MEMNODE_TRACKER_PAGES] = "PAGES/s",
		[MEMNODE_TRACKER_SLAB] = "OBJECTS/s",
		[MEMNODE_TRACKER_ACCESS] = "SAMPLES/s",
	};
	const struct sheet_choice *choice = sheet->choice;

	if (narrow) {
		add_column(sheet, SHEET_RATE, "RATE");
		add_column(sheet, SHEET_NODES, "NODES");
	} else {
		add_column(sheet, SHEET_RATE, rates[choice->tracker]);
		if (choice->tracker != MEMNODE_TRACKER_ACCESS)
			add_column(sheet, SHEET_BYTES, "BYTES/s");
		add_column(sheet, SHEET_SHARE, "SHARE");
		add_node_columns(sheet);
	}
	if (has_notes(&sheet->groups))
		add_column(sheet, SHEET_NOTE, narrow ? "N" : "NOTE");
	for (size_t i = 0; i < choice->by.nr_keys; i++)
		add_key_columns(sheet, choice->by.keys[i]);
	for (enum aspect i = 0; i < NR_ASPECTS; i++) {
		if (sheet->groups.columns & BIT(i))
			add_column(sheet, SHEET_ASPECT, aspect_name(i))
				->id.aspect = i;
	}
}

static int node_in(enum sheet_column_kind kind, const struct row *row)
{
	if (kind == SHEET_HOME)
		return row->home;
	if (kind == SHEET_LAST_NODE)
		return row->kind == MEMNODE_ROW_MOVE ? row->to_node :
						       row->free_node;
	return row->alloc_node;
}

static char *describe_node(enum sheet_column_kind kind, const struct row *row)
{
	int node = node_in(kind, row);

	if (node != NO_NODE)
		return xformat("%d", node);
	return xstrcopy(kind == SHEET_HOME ? "lost" : "live");
}

/* Such as "0>0>1". */
static char *describe_nodes(const struct row *row)
{
	enum sheet_column_kind kind = SHEET_CPU_NODE;
	char *text = NULL;

	if (row->kind == MEMNODE_ROW_MOVE)
		kind = SHEET_HOME;
	for (; kind <= SHEET_LAST_NODE; kind++) {
		if (node_in(kind, row) != NO_NODE)
			xappend(&text, ">", "%d", node_in(kind, row));
	}
	return text;
}

/* On one line, and from the site on, since the allocator's frames are alike. */
static char *describe_stack(const char *const *stack, const struct row *row)
{
	const struct frame *frame = row->origin->frame;
	size_t first = 0;
	char *text = NULL;

	if (stack != frame->stack)
		frame = row->free_frame;
	while (stack[first] && stack[first] != frame->site)
		first++;
	for (size_t i = stack[first] ? first : 0; stack[i]; i++)
		xappend(&text, " < ", "%s", stack[i]);
	return text;
}

static char *describe_field(const struct sheet_column *column,
			    const struct group *group)
{
	struct value value = column->id.field->get(group->row);

	if (value.type == VALUE_LIST)
		return describe_stack(value.list, group->row);
	return text_of_group(column->key, column->id.field, group);
}

static char *describe(const struct sheet *sheet,
		      const struct sheet_column *column,
		      const struct group *group)
{
	const struct amount *amount = &group->amount;

	switch (column->id.kind) {
	case SHEET_RATE:
		return xstrcopy(short_rate(sheet->report, amount->count).text);
	case SHEET_BYTES:
		return xstrcopy(
			format_bytes(per_second(sheet->report, amount->bytes))
				.text);
	case SHEET_SHARE:
		return xstrcopy(
			format_share(amount->count, sheet->groups.total).text);
	case SHEET_NODES:
		return describe_nodes(group->row);
	case SHEET_NOTE:
		return xstrcopy(text_marks(group->labels).text);
	case SHEET_FIELD:
		return describe_field(column, group);
	case SHEET_ASPECT:
		return text_aspect(group->breakdown, column->id.aspect);
	default:
		return describe_node(column->id.kind, group->row);
	}
}

char *sheet_cell(const struct sheet *sheet, const struct sheet_column *column,
		 const struct group *group)
{
	char *raw = describe(sheet, column, group);
	char *text = text_printable(raw ?: "-");

	free(raw);
	return text;
}

bool sheet_column_is_number(const struct sheet_column *column)
{
	if (column->id.kind == SHEET_FIELD)
		return column->id.field->style == FIELD_NUMBER;
	return column->id.kind <= SHEET_LAST_NODE;
}

static bool matches(const struct sheet *sheet, const struct group *group,
		    const char *search)
{
	bool found = !search[0];

	for (size_t i = 0; !found && i < sheet->nr_columns; i++) {
		char *text;

		if (sheet->columns[i].id.kind != SHEET_FIELD)
			continue;
		text = sheet_cell(sheet, &sheet->columns[i], group);
		found = strcasestr(text, search);
		free(text);
	}
	return found;
}

/* Amounts fall, and all else rises, with what has no value last. */
static struct sheet_line line_of(const struct sheet *sheet,
				 const struct group *group)
{
	const struct sheet_column *column =
		&sheet->columns[sheet->sorted_column];
	struct sheet_line line = { .group = group };
	struct value value;

	if (!sheet_column_is_number(column)) {
		line.text = describe(sheet, column, group);
		line.number = !line.text;
	} else if (column->id.kind == SHEET_FIELD) {
		value = column->id.field->get(group->row);
		line.number = value.type ? value.number : UINT64_MAX;
	} else if (column->id.kind >= SHEET_CPU_NODE) {
		line.number = (uint64_t)node_in(column->id.kind, group->row);
	} else {
		line.number = ~(column->id.kind == SHEET_BYTES ?
					group->amount.bytes :
					group->amount.count);
	}
	return line;
}

/* Ties keep the groups' rank. */
static int compare_lines(const void *first, const void *second, void *reversed)
{
	const struct sheet_line *a = first, *b = second;
	int order = (a->number > b->number) - (a->number < b->number);

	if (!order && a->text)
		order = strverscmp(a->text, b->text);
	if (order)
		return *(const bool *)reversed ? -order : order;
	return (a->group > b->group) - (a->group < b->group);
}

static size_t find_sorted_column(const struct sheet *sheet)
{
	const struct sheet_column_id *wanted = &sheet->choice->sort;

	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct sheet_column_id *id = &sheet->columns[i].id;

		if (id->kind == wanted->kind && id->field == wanted->field &&
		    id->aspect == wanted->aspect)
			return i;
	}
	return 0;
}

void sheet_fill(struct sheet *sheet, const char *search, size_t top,
		bool narrow)
{
	const struct groups *groups = &sheet->groups;
	bool reversed = sheet->choice->reversed;

	group_rows(sheet);
	add_columns(sheet, narrow);
	sheet->sorted_column = find_sorted_column(sheet);
	sheet->lines = xzalloc(groups->count, sizeof(*sheet->lines));
	for (size_t i = 0; i < groups->count && sheet->nr_lines < top; i++) {
		if (matches(sheet, &groups->items[i], search))
			sheet->lines[sheet->nr_lines++] =
				line_of(sheet, &groups->items[i]);
	}
	qsort_r(sheet->lines, sheet->nr_lines, sizeof(*sheet->lines),
		compare_lines, &reversed);
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->nr_lines; i++)
		free(sheet->lines[i].text);
	free(sheet->lines);
	free(sheet->columns);
	groups_free(&sheet->groups);
	*sheet = (struct sheet){};
}
