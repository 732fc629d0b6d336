// SPDX-License-Identifier: GPL-2.0
/* A section's ranked rows, as text. */
#include <stdlib.h>

#include "output/format.h"
#include "output/table.h"
#include "output/text/columns.h"
#include "output/text/parts.h"
#include "util/alloc.h"

static const struct {
	enum label label;
	char mark;
	const char *legend;
} notes[] = {
	{ LABEL_OVERFLOW, 'o',
	  "overflow: a table was full, so names are missing" },
	{ LABEL_ESTIMATED, 'e', "estimated: from a sample of the objects" },
	{ LABEL_DEFERRED, 'd', "deferred: freed through RCU, so by no task" },
	{ LABEL_POOL_REFILL, 'r',
	  "pool refill: the pool then recycles this memory unseen" },
	{ LABEL_POOL_FLUSH, 'f',
	  "pool flush: a pool gave up memory that it had recycled unseen" },
	{ LABEL_UNAVOIDABLE, 'u', "unavoidable: the CPU's node has no memory" },
	{ LABEL_UNTRACKED, 'b',
	  "before tracking: who allocated these is not known" },
	{ LABEL_ADDRESS_LOST, 'l',
	  "lost: a load had overwritten its address, so the home is not known" },
	{ LABEL_EXITED, 'x', "exited: processes of this name that are gone" },
	{ LABEL_CGROUP_GONE, 'g',
	  "gone: in a cgroup below this one that has been removed" },
	{ LABEL_TEARDOWN, 't', "teardown: freed by exit, exec or unmapping" },
	{ LABEL_RECLAIMED, 'k', "reclaimed: the kernel took the pages back" },
	{ LABEL_EVICTED, 'v',
	  "evicted: their file was truncated, removed or dropped from the cache" },
	{ LABEL_OBSERVER, 'm',
	  "observer: memnodectl's own, or another client's" },
	{ LABEL_UNCOLLECTED, 'n',
	  "not collected: earlier tracking saw the allocation, but without this key; give it to 'memnodectl start --by'" },
};

/* One table of groups. */
struct listing {
	const struct screen *screen;
	const struct groups *groups;
	enum memnode_tracker tracker;
	bool of_moves;
	struct table *table;
	struct key_list shown; /* the keys that apply to the tracker */
	uint32_t labels; /* that any group has */
	bool any_foreign;
	struct columns columns;
};

static void survey(struct listing *listing)
{
	const struct groups *groups = listing->groups;

	for (size_t i = 0; i < groups->by.nr_keys; i++) {
		if (key_applies(groups->by.keys[i], listing->tracker,
				listing->of_moves))
			key_list_add(&listing->shown, groups->by.keys[i]);
	}
	for (size_t i = 0; i < groups->count; i++) {
		listing->labels |= groups->items[i].labels;
		if (groups->items[i].foreign_predecessors)
			listing->any_foreign = true;
	}
}

static bool of_accesses(const struct listing *listing)
{
	return listing->tracker == MEMNODE_TRACKER_ACCESS;
}

void text_field_column(struct table *table, const struct field *field)
{
	unsigned int flags = COLUMN_FOLD;

	if (!field->heading || field->style == FIELD_LINES)
		return;
	if (field->style == FIELD_NAME)
		flags |= COLUMN_SHORTEN;
	if (field->style == FIELD_NUMBER)
		flags |= COLUMN_RIGHT;
	table_column(table, field->heading, flags);
}

static void add_columns(struct listing *listing)
{
	const unsigned int spare = COLUMN_RIGHT | COLUMN_SPARE;
	const unsigned int node = COLUMN_RIGHT | COLUMN_FOLD;
	struct table *table = listing->table;

	table_column(table, trackers[listing->tracker].heading, COLUMN_RIGHT);
	if (!of_accesses(listing))
		table_column(table, "BYTES", spare);
	if (listing->tracker == MEMNODE_TRACKER_SLAB)
		table_column(table, "REQUESTED", spare);
	table_column(table, "SHARE", spare);
	if (listing->any_foreign)
		table_column(table, "FOREIGN", spare);

	if (of_accesses(listing))
		table_column(table, "FROM", node);
	else
		table_column(table, listing->of_moves ? "FROM" : "ALLOC", node);
	table_column(table, listing->of_moves ? "TO" : "HOME", node);
	if (!listing->of_moves && !of_accesses(listing))
		table_column(table, "FREE", node);
	if (listing->labels)
		table_column(table, "NOTE", COLUMN_FOLD);

	for (size_t i = 0; i < listing->shown.nr_fields; i++)
		text_field_column(table, listing->shown.fields[i]);
	columns_add(&listing->columns, table, listing->groups);
}

static void add_amount_cells(const struct listing *listing,
			     const struct group *group)
{
	const struct amount *amount = &group->amount;
	struct table *table = listing->table;

	table_cell(table, format_count(amount->count).text);
	if (!of_accesses(listing))
		table_cell(table, format_bytes(amount->bytes).text);
	if (listing->tracker == MEMNODE_TRACKER_SLAB)
		table_cell(table, format_bytes(amount->bytes_requested).text);
	table_cell(table,
		   format_share(amount->count, listing->groups->total).text);
	if (!listing->any_foreign)
		return;
	if (group->row->origin->entry.described)
		table_cell(table,
			   format_count(group->foreign_predecessors).text);
	else
		table_cell(table, NULL);
}

static void add_node_cell(struct table *table, int node, const char *if_none)
{
	if (node == NO_NODE)
		table_cell(table, if_none);
	else
		table_cell(table, format_plain((uint64_t)node).text);
}

struct figure text_marks(uint32_t labels)
{
	struct figure marks = {};
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		if (labels & notes[i].label)
			marks.text[count++] = notes[i].mark;
	}
	return marks;
}

void text_legend(const struct screen *screen, uint32_t labels)
{
	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		if (labels & notes[i].label)
			screen_paragraph(screen, INDENT, SUBINDENT, "%c %s",
					 notes[i].mark, notes[i].legend);
	}
}

char *text_of_field(const struct field *field, const struct row *row)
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

/* What stands in for a field that has no value, or NULL. */
static const char *placeholder(const struct key *key, const struct field *field,
			       const struct group *group)
{
	if (field->style == FIELD_NAME && (group->labels & LABEL_OVERFLOW))
		return "[overflow]";
	if (group->row->access && (group->labels & LABEL_UNTRACKED) &&
	    (key->needs & JOIN_KEYS) && field == key->fields)
		return "allocated before tracking";
	if ((key->needs & row_uncollected(group->row)) && field == key->fields)
		return "not collected";
	return NULL;
}

char *text_of_group(const struct key *key, const struct field *field,
		    const struct group *group)
{
	const char *if_none = placeholder(key, field, group);
	char *text = text_of_field(field, group->row);

	return text || !if_none ? text : xstrcopy(if_none);
}

static void add_field(struct table *table, const struct field *field,
		      const struct group *group, const char *if_none)
{
	struct value value = field->get(group->row);
	char *text;

	if (field->style == FIELD_LINES) {
		if (!value.type && if_none)
			table_below(table, field->heading, if_none);
		for (size_t i = 0; value.type && value.list[i]; i++)
			table_below(table, i ? NULL : field->heading,
				    value.list[i]);
		return;
	}

	text = text_of_field(field, group->row);
	table_cell(table, text ? text : if_none);
	free(text);
}

static void add_key(struct table *table, const struct key *key,
		    const struct group *group)
{
	for (const struct field *field = key->fields; field->name; field++) {
		if (field->heading)
			add_field(table, field, group,
				  placeholder(key, field, group));
	}
}

static void add_group(const struct listing *listing, const struct group *group)
{
	const struct row *row = group->row;
	struct table *table = listing->table;

	table_row(table);
	add_amount_cells(listing, group);
	if (!listing->of_moves)
		add_node_cell(table, row->alloc_node, NULL);
	add_node_cell(table, row->home, "lost");
	if (!of_accesses(listing))
		add_node_cell(table,
			      listing->of_moves ? row->to_node : row->free_node,
			      "live");
	if (listing->labels)
		table_cell(table, text_marks(group->labels).text);

	for (size_t i = 0; i < listing->shown.nr_keys; i++)
		add_key(table, listing->shown.keys[i], group);
	columns_fill(&listing->columns, table, group);
}

static void print_omitted(const struct listing *listing)
{
	const struct groups *groups = listing->groups;
	uint64_t rest = groups->total;

	if (!groups->omitted)
		return;

	for (size_t i = 0; i < groups->count; i++)
		rest -= groups->items[i].amount.count;
	screen_paragraph(listing->screen, INDENT, INDENT,
			 "... and %s more in %s %s; see --top",
			 format_count(rest).text,
			 format_count(groups->omitted).text,
			 groups->omitted == 1 ? "row" : "rows");
}

static void print_footnotes(const struct listing *listing)
{
	const struct groups *groups = listing->groups;
	struct strings footnotes = {};

	for (size_t k = 0; k < listing->shown.nr_keys; k++) {
		const struct key *key = listing->shown.keys[k];

		for (size_t i = 0; key->footnote && i < groups->count; i++)
			strings_add_once(&footnotes,
					 key->footnote(groups->items[i].row));
	}

	if (listing->labels || footnotes.count)
		fputc('\n', listing->screen->stream);
	text_legend(listing->screen, listing->labels);
	for (size_t i = 0; i < footnotes.count; i++)
		screen_paragraph(listing->screen, INDENT, SUBINDENT, "%s",
				 footnotes.items[i]);
	strings_free(&footnotes);
}

static void print_listing(struct listing *listing)
{
	survey(listing);
	listing->table = table_new();
	add_columns(listing);
	for (size_t i = 0; i < listing->groups->count; i++)
		add_group(listing, &listing->groups->items[i]);
	table_print(listing->table, listing->screen);

	print_omitted(listing);
	print_footnotes(listing);
}

void text_rows(const struct screen *screen, const struct section *section)
{
	struct listing listing = {
		.screen = screen,
		.groups = &section->rows,
		.tracker = section->tracker,
	};

	print_listing(&listing);
}

void text_moves(const struct screen *screen, const struct section *section)
{
	struct listing listing = {
		.screen = screen,
		.groups = &section->moves,
		.tracker = section->tracker,
		.of_moves = true,
	};

	print_listing(&listing);
	if (!key_list_has(&section->moves.by, key_find("process")))
		screen_paragraph(screen, INDENT, INDENT,
				 "To see whose they are, use --by process.");
}
