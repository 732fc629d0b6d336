// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "output/tui/terminal.h"
#include "output/tui/tui.h"

/* Below this the nodes share a column, and amounts give way to names. */
#define NARROW 60

static enum memnode_tracker tracker_of(enum view view)
{
	static const enum memnode_tracker view_trackers[NR_SHEETS] = {
		[VIEW_PAGES] = MEMNODE_TRACKER_PAGES,
		[VIEW_SLAB] = MEMNODE_TRACKER_SLAB,
		[VIEW_ACCESS] = MEMNODE_TRACKER_ACCESS,
		[VIEW_MOVES] = MEMNODE_TRACKER_PAGES,
	};

	return view_trackers[view];
}

bool tui_has_view(const struct tui *tui, enum view view)
{
	return view == VIEW_FINDINGS ||
	       (tui->filters.trackers & BIT(tracker_of(view)));
}

static void choose_keys(struct sheet_choice *choice, const struct query *query)
{
	struct key_list asked = {};

	if (choice->of_moves)
		query_move_keys(query, &asked);
	else
		query_keys(query, choice->tracker, &asked);
	for (size_t i = 0; i < asked.nr_keys; i++) {
		if (key_applies(asked.keys[i], choice->tracker,
				choice->of_moves))
			key_list_add(&choice->by, asked.keys[i]);
	}
}

void tui_init(struct tui *tui, const struct query *query,
	      const struct run_facts *facts, size_t top)
{
	*tui = (struct tui){
		.facts = facts,
		.filters = *query,
		.top = top,
		.map = query->remote ? MAP_SECOND : MAP_FIRST,
		.stale = true,
	};
	for (enum view view = 0; view < NR_SHEETS; view++) {
		struct sheet_choice *choice = &tui->choices[view];

		choice->tracker = tracker_of(view);
		choice->of_moves = view == VIEW_MOVES;
		choose_keys(choice, query);
		/* --by may name only another view's keys. */
		if (!choice->by.nr_keys)
			choose_keys(choice, &(struct query){});
	}
	while (!tui_has_view(tui, tui->view))
		tui->view++;
}

void tui_free(struct tui *tui)
{
	sheet_free(&tui->sheet);
	strings_free(&tui->document);
}

const struct section *tui_section(const struct tui *tui)
{
	const struct section *section = tui->report->sections;

	while (section->tracker != tracker_of(tui->view))
		section++;
	return section;
}

const struct group *tui_selected(const struct tui *tui)
{
	if (tui->rows.cursor >= tui->sheet.nr_lines)
		return NULL;
	return tui->sheet.lines[tui->rows.cursor].group;
}

const struct key *tui_key_at(const struct tui *tui, size_t index)
{
	for (const struct key *key = all_keys; key->name; key++) {
		if (key_applies(key, tracker_of(tui->view),
				tui->view == VIEW_MOVES) &&
		    !index--)
			return key;
	}
	return NULL;
}

bool tui_shows_document(const struct tui *tui)
{
	return tui->overlay >= OVERLAY_ROW || tui->view == VIEW_FINDINGS;
}

bool tui_is_holding(const struct tui *tui)
{
	return tui->report && (tui->paused || tui->overlay == OVERLAY_ROW);
}

void tui_set_busy(struct tui *tui, bool busy)
{
	tui->stale |= busy != tui->busy;
	tui->busy = busy;
}

void scroll_settle(struct scroll *scroll, size_t count, int height)
{
	size_t room = (size_t)MAX(height, 1);

	scroll->cursor = MIN(scroll->cursor, count ? count - 1 : 0);
	scroll->top = MIN(scroll->top, count > room ? count - room : 0);
	scroll->top = MIN(scroll->top, scroll->cursor);
	if (scroll->cursor >= scroll->top + room)
		scroll->top = scroll->cursor - room + 1;
}

static void follow(struct tui *tui, const struct row *row)
{
	const struct sheet *sheet = &tui->sheet;

	for (size_t i = 0; i < sheet->nr_lines; i++) {
		if (!groups_compare_rows(&sheet->groups.by,
					 sheet->lines[i].group->row, row)) {
			tui->rows.cursor = i;
			return;
		}
	}
}

void tui_refresh(struct tui *tui)
{
	const struct group *selected = tui_selected(tui);
	/* At the top, the cursor stays with the rank and not with the row. */
	bool follows = tui->rows.cursor || tui->overlay == OVERLAY_ROW;
	const struct row *row = selected && follows ? selected->row : NULL;

	tui->width = terminal_width();
	sheet_free(&tui->sheet);
	if (tui->report && tui->view < NR_SHEETS) {
		tui->sheet.report = tui->report;
		tui->sheet.choice = &tui->choices[tui->view];
		tui->sheet.filters = &tui->filters;
		sheet_fill(&tui->sheet, tui->search, tui->top,
			   tui->width < NARROW);
	}
	if (row)
		follow(tui, row);
	if (!tui_selected(tui))
		scroll_settle(&tui->rows, tui->sheet.nr_lines,
			      tui->page_height);
	document_build(tui);
	tui->stale = true;
}

void tui_show(struct tui *tui, const struct report *report)
{
	tui->report = report;
	tui_refresh(tui);
}
