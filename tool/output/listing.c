// SPDX-License-Identifier: GPL-2.0
/*
 * The one description of the columns that a table of groups can have, and of
 * what their cells hold.
 */
#include <math.h>

#include "output/listing.h"
#include "output/words.h"
#include "util/alloc.h"

#define AMOUNT (COLUMN_RIGHT | COLUMN_SPARE)
#define NUMBER (COLUMN_RIGHT | COLUMN_FOLD)

/* People see these only if some group has something in them. */
#define OPTIONAL_CELLS                                            \
	(BIT(CELL_FOREIGN) | BIT(CELL_LABELS) | BIT(CELL_CLASS) | \
	 BIT(CELL_LATENCY))

/* clang-format off */
static const struct {
	uint32_t rows, moves; /* the trackers whose rows, or moves, have it */
	unsigned int flags;
	const char *heading, *name;
	const char *if_null; /* for people */
} kinds[NR_CELL_KINDS] = {
	[CELL_COUNT] =		{ TRACK_ALL, TRACK_ALL, COLUMN_RIGHT, "", .name = "count" },
	[CELL_BYTES] =		{ TRACK_ALLOC, TRACK_ALLOC, AMOUNT, "BYTES", .name = "bytes" },
	[CELL_REQUESTED] =	{ TRACK_SLAB, TRACK_SLAB, AMOUNT, "REQUESTED", .name = "bytes_requested" },
	[CELL_SHARE] =		{ TRACK_ALL, TRACK_ALL, AMOUNT, .heading = "SHARE" },
	[CELL_FOREIGN] =	{ TRACK_SLAB, TRACK_SLAB, AMOUNT, "FOREIGN", .name = "foreign_predecessors" },
	[CELL_CPU_NODE] =	{ TRACK_ACCESS, 0, NUMBER, "FROM", .name = "cpu_node" },
	[CELL_ALLOC_NODE] =	{ TRACK_ALLOC, 0, NUMBER, "ALLOC", .name = "alloc_node" },
	[CELL_HOME] =		{ TRACK_ALL, TRACK_ALL, NUMBER, "HOME", "home", "lost" },
	[CELL_FREE_NODE] =	{ TRACK_ALLOC, 0, NUMBER, "FREE", "free_node", "live" },
	[CELL_TO_NODE] =	{ 0, TRACK_ALL, NUMBER, "TO", .name = "to_node" },
	[CELL_PATH] =		{ TRACK_ALL, TRACK_ALL, 0, .heading = "NODES" },
	[CELL_LABELS] =		{ TRACK_ALL, TRACK_ALL, COLUMN_FOLD, "NOTE", .name = "notes" },
	[CELL_FIELD] =		{ TRACK_ALL, TRACK_ALL, 0, .heading = "" },
	[CELL_CLASS] =		{ TRACK_ACCESS, 0, NUMBER, .heading = "" },
	[CELL_LATENCY] =	{ TRACK_ACCESS, 0, NUMBER, "LATENCY", .name = "latency:mean" },
	[CELL_ASPECT] =		{ TRACK_ACCESS, 0, COLUMN_SHORTEN, .heading = "" },
};
/* clang-format on */

void listing_add_keys(struct listing *listing, const struct key_list *keys)
{
	for (size_t i = 0; i < keys->nr_keys; i++) {
		if (key_applies(keys->keys[i], listing->tracker,
				listing->of_moves))
			key_list_add(&listing->by, keys->keys[i]);
	}
}

bool listing_has(const struct listing *listing, const struct row *row)
{
	if (row->tracker != listing->tracker)
		return false;
	if (row->access)
		return true;
	/* What was allocated is listed as freed or as live. */
	return row->kind != MEMNODE_ROW_ALLOC &&
	       key_list_shows(&listing->by, row) &&
	       listing->of_moves == (row->kind == MEMNODE_ROW_MOVE);
}

bool row_is_listed(const struct query *query, const struct row *row)
{
	return (query->trackers & BIT(row->tracker)) &&
	       query_counts(query, row) &&
	       (row->kind == MEMNODE_ROW_MOVE || query_lists(query, row));
}

struct table *table_of_groups(const struct groups *groups,
			      enum memnode_tracker tracker, bool of_moves)
{
	struct table *table = table_new();

	table->groups = groups;
	table->tracker = tracker;
	table->of_moves = of_moves;
	return table;
}

static bool applies(enum cell_kind kind, enum memnode_tracker tracker,
		    bool of_moves)
{
	return (of_moves ? kinds[kind].moves : kinds[kind].rows) & BIT(tracker);
}

/* A NULL @heading stands for the kind's own. */
static struct column *add_column(struct table *table, enum cell_kind kind,
				 const char *heading)
{
	const char *name = kinds[kind].name;
	struct column *column;
	struct figure text;

	if (kind == CELL_COUNT) {
		heading = trackers[table->tracker].heading;
	} else if (table->of_moves && kind == CELL_HOME) {
		heading = "FROM";
		name = "from";
	} else if (table->of_moves && kind == CELL_TO_NODE) {
		name = "to";
	}
	text = figure_of("%s%s", heading ?: kinds[kind].heading,
			 table->window && kind <= CELL_BYTES ? "/s" : "");
	column = table_column(table, text.text, kinds[kind].flags);
	column->kind = kind;
	column->name = name;
	return column;
}

struct column *table_add_field(struct table *table, const struct field *field)
{
	static const unsigned int flags[] = {
		[FIELD_WHOLE] = COLUMN_FOLD,
		[FIELD_NAME] = COLUMN_FOLD | COLUMN_SHORTEN,
		[FIELD_NUMBER] = NUMBER,
		[FIELD_LINES] = COLUMN_HIDDEN,
	};
	struct column *column = add_column(table, CELL_FIELD, field->heading);

	column->flags = flags[field->style];
	column->name = field->name;
	column->field = field;
	return column;
}

/* Walks the list's fields, not its keys': diff leaves some of those out. */
static void add_shown_fields(struct table *table)
{
	const struct key_list *by = &table->groups->by;
	const struct key *const *key = by->keys;

	for (size_t i = 0; i < by->nr_fields; i++) {
		const struct field *field = by->fields[i];

		while (!key_has_field(*key, field))
			key++;
		if (field->heading &&
		    key_applies(*key, table->tracker, table->of_moves))
			table_add_field(table, field)->key = *key;
	}
}

static void add_class(struct table *table, enum aspect aspect,
		      unsigned int bucket)
{
	struct figure heading = figure_of("%s:%s", aspect_name(aspect),
					  class_name(aspect, bucket));
	struct column *column = aspect == ASPECT_LATENCY ?
					add_column(table, CELL_LATENCY, NULL) :
					add_column(table, CELL_CLASS,
						   heading.text);

	column->aspect = aspect;
	column->bucket = bucket;
}

/* class_name() names only one class of latency, whose column is the mean. */
void table_add_classes(struct table *table, uint32_t aspects)
{
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++) {
		for (unsigned int bucket = 0; bucket < NR_CLASSES; bucket++) {
			if ((aspects & BIT(aspect)) &&
			    class_name(aspect, bucket))
				add_class(table, aspect, bucket);
		}
	}
}

static bool has_something(const struct column *column,
			  const struct group *group)
{
	const struct breakdown *breakdown = group->breakdown;

	switch (column->kind) {
	case CELL_FOREIGN:
		return group->foreign_predecessors;
	case CELL_LABELS:
		return group->labels;
	case CELL_CLASS:
		return breakdown->weights[column->aspect][column->bucket] &&
		       breakdown_known(breakdown, column->aspect);
	default:
		return breakdown->latency;
	}
}

static bool is_empty(const struct column *column, const struct groups *groups)
{
	if (!(BIT(column->kind) & OPTIONAL_CELLS))
		return false;
	for (size_t i = 0; i < groups->count; i++) {
		if (has_something(column, &groups->items[i]))
			return false;
	}
	return true;
}

static void add_kind(struct table *table, enum cell_kind kind)
{
	uint32_t aspects = table->groups->columns;

	switch (kind) {
	case CELL_FIELD:
		add_shown_fields(table);
		break;
	case CELL_CLASS:
		table_add_classes(table, aspects & ~BIT(ASPECT_LATENCY));
		break;
	case CELL_LATENCY:
		table_add_classes(table, aspects & BIT(ASPECT_LATENCY));
		break;
	case CELL_ASPECT:
		for (enum aspect i = 0; i < NR_ASPECTS; i++) {
			if (aspects & BIT(i))
				add_column(table, kind, aspect_name(i))
					->aspect = i;
		}
		break;
	default:
		add_column(table, kind, NULL);
	}
}

void table_add_columns(struct table *table, uint32_t wanted)
{
	size_t kept = 0;

	for (enum cell_kind kind = 0; kind < NR_CELL_KINDS; kind++) {
		if ((wanted & BIT(kind)) &&
		    applies(kind, table->tracker, table->of_moves))
			add_kind(table, kind);
	}
	for_each_column(column, table) {
		if (!is_empty(column, table->groups))
			table->columns[kept++] = *column;
	}
	table->nr_columns = kept;
}

void table_add_data_columns(struct table *table, bool mixed)
{
	static const enum cell_kind order[] = {
		CELL_HOME,    CELL_ALLOC_NODE, CELL_FREE_NODE, CELL_CPU_NODE,
		CELL_TO_NODE, CELL_COUNT,      CELL_BYTES,     CELL_REQUESTED,
		CELL_FOREIGN, CELL_LABELS,
	};

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		if (mixed || applies(order[i], table->tracker, table->of_moves))
			add_column(table, order[i], NULL);
	}
}

static struct value node_value(int node)
{
	return node == NO_NODE ? (struct value){} :
				 number_value((uint64_t)node);
}

struct value cell_value(const struct column *column, const struct group *group)
{
	const struct row *row = group->row;

	if (!applies(column->kind, row->tracker, row->kind == MEMNODE_ROW_MOVE))
		return (struct value){};

	switch (column->kind) {
	case CELL_COUNT:
		return number_value(group->amount.count);
	case CELL_BYTES:
		return number_value(group->amount.bytes);
	case CELL_REQUESTED:
		return number_value(group->amount.bytes_requested);
	case CELL_FOREIGN:
		return row->origin->entry.described ?
			       number_value(group->foreign_predecessors) :
			       (struct value){};
	case CELL_CPU_NODE:
		return node_value(row->cpu_node);
	case CELL_ALLOC_NODE:
		return node_value(row->alloc_node);
	case CELL_HOME:
		return node_value(row->home);
	case CELL_FREE_NODE:
		return node_value(row->free_node);
	case CELL_TO_NODE:
		return node_value(row->to_node);
	default:
		return column->field ? column->field->get(row) :
				       (struct value){};
	}
}

double cell_ratio(const struct column *column, const struct group *group)
{
	const struct breakdown *breakdown = group->breakdown;
	enum aspect aspect = column->aspect;

	if (!breakdown || !breakdown_known(breakdown, aspect))
		return NAN;
	if (aspect == ASPECT_LATENCY)
		return (double)breakdown->latency /
		       (double)breakdown_known(breakdown, aspect);
	return 100 * (double)breakdown->weights[aspect][column->bucket] /
	       (double)breakdown_total(breakdown, aspect);
}

static struct figure share_of(const struct breakdown *breakdown,
			      enum aspect aspect, unsigned int bucket)
{
	return format_share(breakdown->weights[aspect][bucket],
			    breakdown_total(breakdown, aspect));
}

struct figure format_latency(const struct breakdown *breakdown)
{
	uint64_t count = breakdown_known(breakdown, ASPECT_LATENCY);

	if (!count)
		return (struct figure){ "-" };
	return format_count((breakdown->latency + count / 2) / count);
}

char *aspect_text(const struct breakdown *breakdown, enum aspect aspect)
{
	char *text = NULL;

	if (!breakdown_known(breakdown, aspect))
		return NULL;
	if (aspect == ASPECT_LATENCY)
		return xstrcopy(format_latency(breakdown).text);
	for (unsigned int i = 0; i < NR_CLASSES; i++) {
		if (breakdown->weights[aspect][i])
			xappend(&text, ", ", "%s %s", class_name(aspect, i),
				share_of(breakdown, aspect, i).text);
	}
	return text;
}

/* An empty cell takes no line of its own when its column is folded. */
static char *class_text(const struct column *column,
			const struct breakdown *breakdown)
{
	if (!breakdown_known(breakdown, column->aspect))
		return NULL;
	if (!breakdown->weights[column->aspect][column->bucket])
		return xstrcopy("");
	return xstrcopy(
		share_of(breakdown, column->aspect, column->bucket).text);
}

char *field_text(const struct field *field, const struct row *row)
{
	struct value value = field->get(row);

	if (field->describe)
		return field->describe(row);
	if (value.type == VALUE_TEXT)
		return xstrcopy(value.text);
	if (value.type == VALUE_HEX)
		return xstrcopy(format_hex(value.number).text);
	if (value.type == VALUE_NUMBER)
		return xstrcopy(format_plain(value.number).text);
	return NULL;
}

/* On one line. It starts at the site, as the allocator's frames are all alike. */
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

/* What stands in for a field that has no value, or NULL. */
static const char *placeholder(const struct column *column,
			       const struct group *group)
{
	const struct key *key = column->key;
	uint32_t labels = group->labels;

	if (column->field->style == FIELD_NAME && (labels & LABEL_OVERFLOW))
		return "[overflow]";
	if (column->field != key->fields)
		return NULL;
	if ((labels & LABEL_UNTRACKED) && group->row->access &&
	    (key->needs & JOIN_KEYS))
		return "allocated before tracking";
	if ((labels & LABEL_UNCOLLECTED) &&
	    (key->needs & row_uncollected(group->row)))
		return "not collected";
	return NULL;
}

static char *path_text(const struct group *group)
{
	char *text = NULL;

	for (enum cell_kind kind = CELL_CPU_NODE; kind <= CELL_TO_NODE;
	     kind++) {
		struct value node = cell_value(&(struct column){ .kind = kind },
					       group);

		if (node.type)
			xappend(&text, ">", "%s",
				format_plain(node.number).text);
	}
	return text;
}

static char *marks_text(uint32_t labels)
{
	char *text = xstrcopy("");

	for_each_label(words, labels)
		xappend(&text, "", "%c", words->mark);
	return text;
}

static struct figure format_number(const struct table *table,
				   enum cell_kind kind, uint64_t number)
{
	if (BIT(kind) & NODE_CELLS)
		return format_plain(number);
	if (kind == CELL_BYTES || kind == CELL_REQUESTED)
		return format_bytes(table->window ?
					    per_second(number, table->window) :
					    number);
	return table->window ? format_short_rate(number, table->window) :
			       format_count(number);
}

char *cell_text(const struct table *table, const struct column *column,
		const struct group *group)
{
	struct value value = cell_value(column, group);

	switch (column->kind) {
	case CELL_SHARE:
		return xstrcopy(
			format_share(group->amount.count, table->groups->total)
				.text);
	case CELL_PATH:
		return path_text(group);
	case CELL_LABELS:
		return marks_text(group->labels);
	case CELL_FIELD:
		if (value.type == VALUE_LIST)
			return describe_stack(value.list, group->row);
		return field_text(column->field, group->row) ?:
			       xstrcopy(placeholder(column, group));
	case CELL_CLASS:
		return class_text(column, group->breakdown);
	case CELL_LATENCY:
		return xstrcopy(format_latency(group->breakdown).text);
	case CELL_ASPECT:
		return aspect_text(group->breakdown, column->aspect);
	default:
		if (!value.type)
			return xstrcopy(kinds[column->kind].if_null);
		return xstrcopy(
			format_number(table, column->kind, value.number).text);
	}
}
