/* SPDX-License-Identifier: GPL-2.0 */
/* The full screen: what it shows, and what the user has chosen. */
#ifndef MEMNODE_OUTPUT_TUI_TUI_H
#define MEMNODE_OUTPUT_TUI_TUI_H

#include "analysis/report.h"
#include "output/listing.h"

#define MAX_SEARCH 128

enum view {
	VIEW_PAGES,
	VIEW_SLAB,
	VIEW_ACCESS,
	VIEW_MOVES,
	NR_TABLES,
	VIEW_FINDINGS = NR_TABLES,
	VIEW_PLACEMENT,
	NR_VIEWS
};

/* What lies over the view, and takes the keys. */
enum overlay {
	OVERLAY_NONE,
	OVERLAY_SEARCH,
	OVERLAY_KEYS,
	OVERLAY_ROW,
	OVERLAY_TOTALS,
	OVERLAY_HELP,
};

enum map_choice {
	MAP_FIRST,
	MAP_SECOND, /* if only one of two fits */
	MAP_HIDDEN,
};

/* A place in a list that is taller than the screen. */
struct scroll {
	size_t cursor, top;
};

/* What the user has chosen for a view's table. */
struct table_choice {
	struct listing listing;
	struct column sort; /* a copy of the column to sort by */
	bool reversed;
};

struct sorted_group {
	const struct group *group;
	char *text; /* what it is sorted by, or else @number */
	uint64_t number;
};

struct tui {
	const struct run_facts *facts;
	const struct report *report; /* NULL before the first interval */
	struct query filters; /* borrows its globs */
	size_t top;

	enum view view;
	enum overlay overlay;
	enum map_choice map;
	struct table_choice choices[NR_TABLES];
	char search[MAX_SEARCH];
	bool paused, busy, quit;
	bool view_settled; /* by a key, or by the first finding */
	bool keys_toggled; /* since the list of keys was opened */

	/* The view's rows. @table is NULL if it has none, or there is no report. */
	struct groups groups;
	struct table *table;
	size_t sorted_column;
	struct sorted_group *lines; /* the groups that match the search */
	size_t nr_lines;

	struct scroll rows, text, keys;
	size_t hidden_fields; /* scrolled out to the left */
	struct document document; /* of a view or an overlay that is text */

	/* As last drawn. */
	int width, page_height;
	bool maps_take_turns;
	bool stale; /* the screen needs drawing */
};

/* Some whole lines of the screen. */
struct band {
	int y, height;
};

void tui_init(struct tui *tui, const struct query *query,
	      const struct run_facts *facts, size_t top);
void tui_free(struct tui *tui);

/* @report must stay valid until the next call has returned. */
void tui_show(struct tui *tui, const struct report *report);

/* Whether the interval on the screen must stay there. */
bool tui_is_holding(const struct tui *tui);

void tui_set_busy(struct tui *tui, bool busy);
void tui_handle_keys(struct tui *tui);
void tui_draw(struct tui *tui);

/* The rest is private to this folder. */

/* Rebuilds the table and the document, and keeps the same row selected. */
void tui_refresh(struct tui *tui);

/* There must be a report, and the view must have a table. */
const struct section *tui_section(const struct tui *tui);
const struct group *tui_selected(const struct tui *tui);
bool tui_has_view(const struct tui *tui, enum view view);
bool tui_shows_document(const struct tui *tui);

/* The @index'th key that the view can be grouped by, or NULL. */
const struct key *tui_key_at(const struct tui *tui, size_t index);

/* Keeps the cursor on one of @count lines, and within @height of the top. */
void scroll_settle(struct scroll *scroll, size_t count, int height);

/* Returns the lines that it took, at most @band's. */
int draw_overview(struct tui *tui, struct band band);
void draw_rows(struct tui *tui, struct band band);
void draw_document(struct tui *tui, struct band band);

/* Groups, searches and sorts the rows that rows_include() accepts. */
void rows_build(struct tui *tui);
void rows_free(struct tui *tui);
bool rows_include(const struct tui *tui, const struct row *row);

void document_build(struct tui *tui);
void describe_placement(const struct screen *screen,
			const struct report *report);

/* The report's length in nanoseconds, to divide by, so never 0. */
static inline uint64_t report_window(const struct report *report)
{
	return snapshot_length(report->snapshot) ?: 1;
}

#endif
