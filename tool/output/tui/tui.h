/* SPDX-License-Identifier: GPL-2.0 */
/* The full screen: what it shows, and what the user has chosen. */
#ifndef MEMNODE_OUTPUT_TUI_TUI_H
#define MEMNODE_OUTPUT_TUI_TUI_H

#include "output/tui/sheet.h"
#include "output/screen.h"

#define MAX_SEARCH 128

enum view {
	VIEW_PAGES,
	VIEW_SLAB,
	VIEW_ACCESS,
	VIEW_MOVES,
	NR_SHEETS,
	VIEW_FINDINGS = NR_SHEETS,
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

struct tui {
	const struct run_facts *facts;
	const struct report *report; /* NULL before the first interval */
	struct query filters; /* borrows its globs */
	size_t top;

	enum view view;
	enum overlay overlay;
	enum map_choice map;
	struct sheet_choice choices[NR_SHEETS];
	char search[MAX_SEARCH];
	bool paused, busy, quit;
	bool keys_toggled; /* since the list of keys was opened */

	struct sheet sheet; /* of the view, if it has one */
	struct scroll rows, text, keys;
	size_t hidden_fields; /* scrolled out to the left */
	struct strings document; /* the lines of a page of text */

	/* As last drawn. */
	int width, page_height;
	bool maps_take_turns;
	bool stale; /* the screen needs drawing */
};

/* A part of the screen, as wide as that. */
struct band {
	int y, height;
};

void tui_init(struct tui *tui, const struct query *query,
	      const struct run_facts *facts, size_t top);
void tui_free(struct tui *tui);

/* @report must last until the next call, and the last one until this returns. */
void tui_show(struct tui *tui, const struct report *report);

/* Whether the interval on the screen must stay there. */
bool tui_is_holding(const struct tui *tui);

void tui_set_busy(struct tui *tui, bool busy);
void tui_handle_keys(struct tui *tui);
void tui_draw(struct tui *tui);

/* The rest is among the screen's own files. */

/* Builds the sheet and the document anew, keeping to the selected row. */
void tui_refresh(struct tui *tui);

/* There must be a report, and the view must have a sheet. */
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
void draw_key_list(struct tui *tui, struct band band);
void draw_document(struct tui *tui, struct band band);

void document_build(struct tui *tui);
void describe_row(const struct screen *screen, const struct sheet *sheet,
		  const struct group *group);

#endif
