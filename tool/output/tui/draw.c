// SPDX-License-Identifier: GPL-2.0
/* Lays out the full screen, and draws its title, tabs, footer and list of keys. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/tui/terminal.h"
#include "output/tui/tui.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"
#include "output/words.h"

/* On a lower screen, only the title and the hints take lines from the rows. */
#define LOW 12
#define LEAST_ROWS 6

static const char *const view_names[NR_VIEWS] = {
	"Pages", "Slab", "Accesses", "Moves", "Findings", "Placement",
};

/* Takes over @raw. */
static int put_raw(int y, int x, enum style style, char *raw)
{
	char *text = text_printable(raw);

	x = terminal_put(y, x, style, text);
	free(text);
	free(raw);
	return x;
}

static bool is_roomy(const struct tui *tui)
{
	return terminal_height() >= LOW && tui->width >= 60;
}

static char *describe_state(const struct tui *tui)
{
	const struct report *report = tui->report;
	const char *state = tui_is_holding(tui) || tui->paused ? "PAUSED" :
			    tui->busy			       ? "reading" :
								 NULL;
	char *text = xstrcopy(state);

	if (report && is_roomy(tui))
		xappend(&text, "  ", "%zu node%s  %.2f s", report->axis.count,
			report->axis.count == 1 ? "" : "s",
			to_seconds(snapshot_length(report->snapshot)));
	return text ?: xstrcopy("");
}

static void draw_title(const struct tui *tui)
{
	char *state = describe_state(tui), *subject;
	int right = tui->width - (int)strlen(state) - 2;

	terminal_fill(0, 0, tui->width, STYLE_TITLE);
	subject = query_subject(&tui->filters, tui->facts);
	put_raw(0, 1, STYLE_TITLE,
		xformat("%s: %s",
			is_roomy(tui) ? "memnode" : view_names[tui->view],
			subject));
	if (state[0])
		put_raw(0, MAX(right, 0), STYLE_TITLE, xformat(" %s ", state));
	free(subject);
	free(state);
}

static void draw_tabs(const struct tui *tui, int y)
{
	size_t found = tui->report ? tui->report->findings.count : 0;
	int x = 0;

	for (enum view view = 0; view < NR_VIEWS; view++) {
		bool current = view == tui->view;
		char *name;

		if (!tui_has_view(tui, view))
			continue;
		x = put_raw(y, x, current ? STYLE_SELECTED : STYLE_KEY,
			    xformat(" %d", view + 1));
		name = xformat(" %s ", view_names[view]);
		if (view == VIEW_FINDINGS && found)
			xappend(&name, "", "(%zu) ", found);
		x = put_raw(y, x, current ? STYLE_SELECTED : STYLE_PLAIN, name);
	}
}

static void draw_verdict(const struct tui *tui, int y)
{
	const struct findings *findings = &tui->report->findings;
	const struct finding *first = findings->items;
	int x;

	if (tui->report->axis.count == 1) {
		terminal_put(y, 1, STYLE_GOOD,
			     "Only one node is visible, so nothing can cross.");
		return;
	}
	if (!findings->count) {
		terminal_put(y, 1,
			     findings->lack_addresses ? STYLE_PLAIN :
							STYLE_GOOD,
			     findings_none_text(findings));
		return;
	}
	x = put_raw(y, 1, STYLE_ALERT,
		    xformat("%s%s", finding_title(first),
			    first->hedged ? " (may be harmless)" : ""));
	if (findings->count > 1)
		x = put_raw(y, x, STYLE_PLAIN,
			    xformat(", and %zu more", findings->count - 1));
	put_raw(y, x, STYLE_DIM,
		xformat("; press %d for advice", VIEW_FINDINGS + 1));
}

static void draw_warning(const struct tui *tui, int y)
{
	int x = terminal_put(y, 1, STYLE_ALERT, "Warning (press i): ");

	put_raw(y, x, STYLE_PLAIN, xstrcopy(tui->report->warnings.items[0]));
}

/* Pairs of a key and what it does, the most needed first. */
static const char *const *hints_for(const struct tui *tui)
{
	static const char *const rows[] = {
		"?", "help",  "q", "quit",	 "Enter", "open",
		"g", "group", "s", "sort",	 "/",	  "search",
		"p", "pause", "x", "cross-node", "r",	  "remote",
		"m", "map",   "i", "totals",	 NULL,
	};
	static const char *const findings[] = {
		"?",	     "help", "q",     "quit", "Tab",
		"next view", "p",    "pause", NULL,
	};
	static const char *const text[] = { "Esc", "back", "Up/Down", "scroll",
					    NULL };
	static const char *const keys[] = {
		"Enter", "only this", "Space", "add or remove",
		"Esc",	 "back",      NULL,
	};
	static const char *const toggled[] = { "Enter", "done", "Space",
					       "add or remove", NULL };

	if (tui->overlay == OVERLAY_KEYS)
		return tui->keys_toggled ? toggled : keys;
	if (tui->overlay)
		return text;
	return tui->view >= NR_TABLES ? findings : rows;
}

/* What narrows the rows, and where the cursor is among them. */
static char *describe_place(const struct tui *tui)
{
	size_t count = tui->document.nr_lines, last;
	char *text = NULL;

	if (tui_shows_document(tui)) {
		last = tui->text.top + (size_t)tui->page_height;
		if (tui->text.top || last < count)
			text = xformat("%zu/%zu", MIN(last, count), count);
		return text;
	}
	if (tui->overlay == OVERLAY_KEYS)
		return NULL;
	if (tui->search[0] && tui->overlay != OVERLAY_SEARCH)
		xappend(&text, "  ", "/%s", tui->search);
	if (tui->filters.cross_node && tui->view != VIEW_MOVES)
		xappend(&text, "  ", "cross-node");
	if (tui->filters.remote && tui->view != VIEW_MOVES)
		xappend(&text, "  ", "remote");
	if (tui->nr_lines)
		xappend(&text, "  ", "%zu/%zu", tui->rows.cursor + 1,
			tui->nr_lines);
	return text;
}

static void draw_hints(const struct tui *tui, int y, int room)
{
	int x = 1;

	for (const char *const *hint = hints_for(tui); *hint; hint += 2) {
		if (x + (int)(strlen(hint[0]) + 1 + strlen(hint[1])) > room)
			break;
		x = terminal_put(y, x, STYLE_KEY, hint[0]) + 1;
		x = terminal_put(y, x, STYLE_DIM, hint[1]) + GAP;
	}
}

static void draw_footer(const struct tui *tui, int y)
{
	char *raw = describe_place(tui), *place = text_printable(raw ?: "");
	int x = MAX(tui->width - (int)text_width(place) - 1, 0);

	terminal_put(y, x, STYLE_BOLD, place);
	if (tui->overlay == OVERLAY_SEARCH) {
		x = put_raw(y, 1, STYLE_BOLD, xformat("/%s", tui->search));
		terminal_fill(y, x, 1, STYLE_SELECTED);
	} else {
		draw_hints(tui, y, x - 1);
	}
	free(place);
	free(raw);
}

static int widest_key_name(void)
{
	size_t width = 0;

	for (const struct key *key = all_keys; key->name; key++)
		width = MAX(width, strlen(key->name));
	return (int)width;
}

static void draw_key(const struct tui *tui, int y, size_t index)
{
	const struct key *key = tui_key_at(tui, index);
	bool chosen = key_list_has(&tui->choices[tui->view].listing.by, key);
	bool selected = index == tui->keys.cursor;
	enum style style = chosen ? STYLE_BOLD : STYLE_PLAIN;
	int x;

	if (selected) {
		style = STYLE_SELECTED;
		terminal_fill(y, 0, tui->width, style);
	}
	x = terminal_put(y, 1, style, chosen ? "[x] " : "[ ] ");
	terminal_put(y, x, style, key->name);
	terminal_put(y, x + widest_key_name() + GAP,
		     selected ? style : STYLE_DIM, key->help);
}

static void draw_key_list(struct tui *tui, struct band band)
{
	const struct key_list *by = &tui->choices[tui->view].listing.by;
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

static void take(struct band *band, int lines)
{
	band->y += lines;
	band->height -= lines;
}

static void draw_table_view(struct tui *tui, struct band band)
{
	if (terminal_height() >= LOW) {
		int spare = band.height - LEAST_ROWS - 1;

		if (tui->report->warnings.count)
			draw_warning(tui, band.y + --band.height);
		take(&band, draw_overview(tui, (struct band){ band.y, spare }));
		draw_verdict(tui, band.y);
		take(&band, 1);
	}
	draw_rows(tui, band);
}

static void draw_placement_view(struct tui *tui, struct band band)
{
	if (terminal_height() >= LOW) {
		draw_verdict(tui, band.y);
		take(&band, 1);
	}
	draw_document(tui, band);
}

static void draw_body(struct tui *tui, struct band band)
{
	if (tui->overlay == OVERLAY_KEYS)
		draw_key_list(tui, band);
	else if (!tui->report && tui->overlay != OVERLAY_HELP)
		terminal_put(band.y + (band.height > 2), 1, STYLE_DIM,
			     "Waiting for the first interval...");
	else if (tui->view == VIEW_PLACEMENT && !tui->overlay)
		draw_placement_view(tui, band);
	else if (tui_shows_document(tui))
		draw_document(tui, band);
	else
		draw_table_view(tui, band);
}

void tui_draw(struct tui *tui)
{
	struct band body = { 1, terminal_height() - 2 };

	if (tui->width != terminal_width())
		tui_refresh(tui);
	if (!tui->stale || !terminal_begin_frame())
		return;

	draw_title(tui);
	if (is_roomy(tui)) {
		draw_tabs(tui, body.y);
		take(&body, 1);
	}
	if (body.height > 0)
		draw_body(tui, body);
	if (body.height >= 0)
		draw_footer(tui, terminal_height() - 1);
	terminal_end_frame();
	tui->stale = false;
}
