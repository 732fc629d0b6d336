// SPDX-License-Identifier: GPL-2.0
/* Rows grouped for the page: by their nodes alone, and by several keys. */
#include <stdlib.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "output/html/html.h"
#include "output/html/parts.h"

#define MAX_FLOWS 1024
#define MAX_CELL_FRAMES 32

/* Offered beside --by, if the capture has their keys. */
static const struct {
	uint32_t trackers;
	const char *keys;
} groupings[] = {
	{ TRACK_PAGES, "site" },
	{ TRACK_PAGES, "move_cause" },
	{ TRACK_PAGES, "process,move_cause" },
	{ TRACK_SLAB, "cache,site" },
	{ TRACK_ALLOC, "user_site" },
	{ TRACK_ACCESS, "symbol" },
	{ TRACK_ACCESS, "mapping" },
	{ TRACK_ACCESS, "type,field" },
	{ TRACK_ACCESS, "cache,site,user_site" },
	{ TRACK_ALL, "process" },
	{ TRACK_ALL, "cgroup" },
	{ TRACK_ALLOC, "site,reason" },
	{ TRACK_ALLOC, "process,site,free_process,free_site" },
};

struct listing {
	const struct report *report;
	enum memnode_tracker tracker;
	bool of_moves;
	struct key_list by;
};

static struct json_object *json_node(int node)
{
	return node == NO_NODE ? NULL : json_number((uint64_t)node);
}

static bool has_frees(const struct listing *listing)
{
	return listing->tracker != MEMNODE_TRACKER_ACCESS &&
	       !listing->of_moves && !listing->report->query->live;
}

/* The CPU's node, the home and the freeing node; for a move, from and to. */
static struct json_object *json_path(const struct listing *listing,
				     const struct row *row)
{
	struct json_object *path = json_new_array();
	bool moved = row->kind == MEMNODE_ROW_MOVE;

	json_push(path, json_node(moved ? row->home : row->alloc_node));
	json_push(path, json_node(moved ? row->to_node : row->home));
	if (has_frees(listing))
		json_push(path, json_node(row->free_node));
	return path;
}

static bool is_in(const struct listing *listing, const struct row *row)
{
	if (row->tracker != listing->tracker)
		return false;
	if (row->access)
		return true;
	return row->kind != MEMNODE_ROW_ALLOC &&
	       key_list_shows(&listing->by, row) &&
	       listing->of_moves == (row->kind == MEMNODE_ROW_MOVE);
}

static bool crosses(const struct row *row)
{
	if (row->kind == MEMNODE_ROW_MOVE)
		return !row_is_local_move(row);
	return row_is_remote(row) || row_is_cross_node(row);
}

static struct json_object *json_notes(uint32_t labels)
{
	static const struct {
		enum label label;
		const char *text;
	} notes[] = {
		{ LABEL_OVERFLOW, "overflow" },
		{ LABEL_ESTIMATED, "estimated" },
		{ LABEL_DEFERRED, "through RCU" },
		{ LABEL_POOL_REFILL, "pool refill" },
		{ LABEL_POOL_FLUSH, "pool flush" },
		{ LABEL_UNAVOIDABLE, "unavoidable" },
		{ LABEL_UNTRACKED, "before tracking" },
		{ LABEL_ADDRESS_LOST, "address lost" },
		{ LABEL_EXITED, "exited" },
		{ LABEL_CGROUP_GONE, "in a removed cgroup below" },
		{ LABEL_TEARDOWN, "teardown" },
		{ LABEL_RECLAIMED, "reclaimed" },
		{ LABEL_EVICTED, "evicted" },
		{ LABEL_OBSERVER, "memnodectl's own" },
		{ LABEL_UNCOLLECTED, "key not collected" },
	};
	struct json_object *list = json_new_array();

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		if (labels & notes[i].label)
			json_push(list, json_text(notes[i].text));
	}
	return list;
}

static struct json_object *json_cell(const struct field *field,
				     const struct row *row)
{
	struct value value = field->get(row);
	struct json_object *cell;

	if (field->describe) {
		char *text = field->describe(row);

		cell = html_name(text);
		free(text);
		return cell;
	}
	if (value.type == VALUE_TEXT)
		return html_name(value.text);
	if (value.type != VALUE_LIST)
		return json_value(value);

	cell = json_new_array();
	for (size_t i = 0; i <= MAX_CELL_FRAMES && value.list[i]; i++)
		json_push(cell, html_name(i < MAX_CELL_FRAMES ? value.list[i] :
								"..."));
	return cell;
}

/* The page has no footnotes, and such a heading alone says nothing. */
static void add_cache_note(struct json_object *notes, const struct key_list *by,
			   const struct row *row)
{
	const struct key *key = key_find("cache");
	char *text;

	if (!row_cache(row)->merged_as || !key_list_has(by, key))
		return;
	text = key->footnote(row);
	json_push(notes, html_name(text));
	free(text);
}

static void push_groups(struct json_object *rows, const struct listing *listing,
			const struct groups *groups)
{
	for (size_t i = 0; i < groups->count; i++) {
		const struct group *group = &groups->items[i];
		struct json_object *object = json_new_object();
		struct json_object *cells = json_new_array();
		struct json_object *notes = json_notes(group->labels);

		for (size_t f = 0; f < groups->by.nr_fields; f++) {
			const struct field *field = groups->by.fields[f];

			if (field->heading)
				json_push(cells, json_cell(field, group->row));
		}
		json_set(object, "count", json_number(group->amount.count));
		json_set(object, "bytes", json_number(group->amount.bytes));
		json_set(object, "path", json_path(listing, group->row));
		add_cache_note(notes, &groups->by, group->row);
		json_set(object, "notes", notes);
		json_set(object, "cells", cells);
		if (row_is_consumer_free(group->row))
			json_set(object, "consumed", json_flag(true));
		if (group->row->flags & MEMNODE_ROW_F_OBSERVER)
			json_set(object, "observer", json_flag(true));
		json_push(rows, object);
	}
}

/* Local rows are many and large, so they are ranked apart from the others. */
static struct json_object *json_half(const struct listing *listing,
				     bool crossing, size_t top,
				     bool (*passes)(const struct report *report,
						    const struct row *row))
{
	const struct snapshot *snapshot = listing->report->snapshot;
	struct json_object *object = json_new_object();
	struct json_object *rows = json_new_array();
	struct groups groups = { .by = listing->by };

	groups_init(&groups, snapshot->nr_rows);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		if (is_in(listing, row) && crosses(row) == crossing &&
		    passes(listing->report, row))
			groups_add(&groups, row, &snapshot->topology);
	}
	groups_rank(&groups, top);
	push_groups(rows, listing, &groups);
	json_set(object, "rows", rows);
	json_set(object, "omitted", json_number(groups.omitted));
	json_set(object, "total", json_number(groups.total));
	groups_free(&groups);
	return object;
}

static struct json_object *json_listing(
	const struct listing *listing, size_t top,
	bool (*passes)(const struct report *report, const struct row *row))
{
	struct json_object *object = json_new_object();
	struct json_object *headings = json_new_array();
	const struct key_list *by = &listing->by;
	char *keys = NULL;

	for (size_t i = 0; i < by->nr_keys; i++)
		xappend(&keys, ", ", "%s", by->keys[i]->name);
	for (size_t i = 0; i < by->nr_fields; i++) {
		if (by->fields[i]->heading)
			json_push(headings, json_text(by->fields[i]->heading));
	}
	json_set(object, "section",
		 json_text(listing->of_moves ?
				   "moves" :
				   trackers[listing->tracker].name));
	json_set(object, "keys", json_text(keys));
	json_set(object, "headings", headings);
	json_set(object, "stages", json_number(has_frees(listing) ? 3 : 2));
	json_set(object, "crossing", json_half(listing, true, top, passes));
	json_set(object, "local", json_half(listing, false, top, passes));
	free(keys);
	return object;
}

static bool is_in_summary(const struct report *report, const struct row *row)
{
	return query_counts(report->query, row) &&
	       (!report->query->live || row->kind == MEMNODE_ROW_LIVE);
}

struct json_object *html_flows(const struct report *report)
{
	struct json_object *flows = json_new_array();

	for (size_t i = 0; i < report->nr_sections; i++) {
		const struct section *section = &report->sections[i];
		const struct listing listing = { .report = report,
						 .tracker = section->tracker };

		if (!section->unavailable)
			json_push(flows, json_listing(&listing, MAX_FLOWS,
						      is_in_summary));
	}
	return flows;
}

static bool has_rows(const struct listing *listing)
{
	const struct snapshot *snapshot = listing->report->snapshot;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (is_in(listing, &snapshot->rows[i]) &&
		    html_lists(listing->report, &snapshot->rows[i]))
			return true;
	}
	return false;
}

static void push_table(struct json_object *tables,
		       const struct listing *listing)
{
	size_t top = MIN(listing->report->query->top, MAX_HTML_ROWS);

	if (!listing->of_moves || has_rows(listing))
		json_push(tables, json_listing(listing, top, html_lists));
}

static bool are_same(const struct key_list *a, const struct key_list *b)
{
	for (size_t i = 0; i < a->nr_keys; i++) {
		if (!key_list_has(b, a->keys[i]))
			return false;
	}
	return a->nr_keys == b->nr_keys;
}

/* The report's own grouping comes first. */
static void push_tables(struct json_object *tables, struct listing *listing,
			const struct key_list *own, uint32_t recorded)
{
	uint32_t tracker = BIT(listing->tracker);
	struct error unused;

	/* A slab object always has its cache. */
	if (tracker != TRACK_ACCESS)
		recorded |= MEMNODE_KEY_CACHE;
	if (!has_frees(listing))
		recorded &= ~MEMNODE_KEY_FREE_SITE;
	if (!listing->of_moves)
		recorded &= ~MEMNODE_KEY_MOVE_CAUSE;

	for (size_t i = 0; i < own->nr_keys; i++) {
		if (key_applies(own->keys[i], listing->tracker,
				listing->of_moves))
			key_list_add(&listing->by, own->keys[i]);
	}
	push_table(tables, listing);

	for (size_t i = 0; i < ARRAY_SIZE(groupings); i++) {
		struct key_list *by = &listing->by;

		*by = (struct key_list){};
		key_list_parse(by, groupings[i].keys, &unused);
		if ((groupings[i].trackers & tracker) &&
		    !(by->needs & ~recorded) && !are_same(by, own))
			push_table(tables, listing);
	}
}

struct json_object *html_tables(const struct report *report, uint32_t keys)
{
	struct json_object *tables = json_new_array();

	for (size_t i = 0; i < report->nr_sections; i++) {
		const struct section *section = &report->sections[i];
		struct listing rows = { .report = report,
					.tracker = section->tracker };
		struct listing moves = rows;

		moves.of_moves = true;
		if (section->unavailable)
			continue;
		push_tables(tables, &rows, &section->rows.by, keys);
		if (section->tracker == MEMNODE_TRACKER_PAGES)
			push_tables(tables, &moves, &section->moves.by, keys);
	}
	return tables;
}
