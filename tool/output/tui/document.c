// SPDX-License-Identifier: GPL-2.0
/* Pages of text, which the text views write and the screen scrolls. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/tui/terminal.h"
#include "output/tui/tui.h"
#include "util/alloc.h"
#include "output/text/parts.h"

/* Long lines are hard to read, but stacks and tables need the room. */
#define PROSE_WIDTH 100
#define LEAST_WIDTH 20
#define KEY_COLUMN 18

/* What screen_bold() writes. Names cannot hold it, as they are escaped. */
#define BOLD_ON "\033[1m"

static const char *const help[][2] = {
	{ "1 to 5, Tab", "pages, slab, accesses, moves or findings" },
	{ "Up, Down, k, j", "select a row; also PgUp, PgDn, Home and End" },
	{ "Left, Right", "scroll the columns of names" },
	{ "Enter", "open the row to its stacks and processes" },
	{ "g", "group by other keys" },
	{ "s or >, <", "sort by the next or the previous column" },
	{ "R", "reverse the order" },
	{ "/", "search the names; Esc clears it" },
	{ "x", "only cross-node frees and remote accesses" },
	{ "r", "only remote allocations and accesses" },
	{ "m", "show the other heat map, or none" },
	{ "i", "totals, what was missed and why, and warnings" },
	{ "p, Space", "pause the screen; tracking goes on" },
	{ "Ctrl-L", "draw the screen again" },
	{ "?, h", "this list" },
	{ "Esc, q", "go back; from the rows, q quits" },
};

static void describe_keys(const struct screen *screen)
{
	screen_title(screen, "Keys");
	for (size_t i = 0; i < ARRAY_SIZE(help); i++) {
		int used = fprintf(screen->stream, "%*s%s", INDENT, "",
				   help[i][0]);

		screen_finish_line(screen, (size_t)used, KEY_COLUMN,
				   help[i][1]);
	}
	fputc('\n', screen->stream);
	screen_title(screen, "Heat maps");
	screen_paragraph(
		screen, INDENT, INDENT,
		"A line is the node that allocated or accessed. A column is the node that freed, or the memory's home. Cells off the diagonal cross nodes, and run from yellow to red; '-' cannot occur.");
	fputc('\n', screen->stream);
	screen_title(screen, "Notes on rows");
	text_legend(screen, UINT32_MAX);
}

static void describe_totals(const struct screen *screen, const struct tui *tui)
{
	const struct report *report = tui->report;

	for (size_t i = 0; i < report->warnings.count; i++)
		screen_paragraph(screen, 0, INDENT, "Warning: %s",
				 report->warnings.items[i]);
	text_topology_notes(screen, &report->snapshot->topology, 0);
	for (size_t i = 0; i < report->nr_sections; i++) {
		const struct section *section = &report->sections[i];

		if (tui->view == VIEW_FINDINGS || section == tui_section(tui))
			text_section_totals(screen, report, section);
	}
}

static void describe(const struct screen *screen, const struct tui *tui)
{
	if (tui->overlay == OVERLAY_HELP)
		describe_keys(screen);
	else if (!tui->report)
		return;
	else if (tui->overlay == OVERLAY_ROW)
		describe_row(screen, &tui->sheet, tui_selected(tui));
	else if (tui->overlay == OVERLAY_TOTALS)
		describe_totals(screen, tui);
	else
		text_findings(screen, &tui->report->findings, false);
}

/* Each line gets to say for itself whether it begins in bold. */
static void split_lines(struct strings *lines, char *text)
{
	bool bold = false;

	text += strspn(text, "\n");
	for (char *line; (line = strsep(&text, "\n")) && text;) {
		const char *last = strrchr(line, '\033');

		strings_add(lines, xformat("%s%s", bold ? BOLD_ON : "", line));
		if (last)
			bold = !strncmp(last, BOLD_ON, strlen(BOLD_ON));
	}
}

void document_build(struct tui *tui)
{
	struct screen screen = { .can_bold = true };
	char *text;
	size_t size;

	strings_free(&tui->document);
	tui->document = (struct strings){};
	if (!tui_shows_document(tui))
		return;

	screen.width = (size_t)MAX(tui->width - 1, LEAST_WIDTH);
	if (tui->overlay != OVERLAY_ROW)
		screen.width = MIN(screen.width, PROSE_WIDTH);
	screen.stream = must_exist(open_memstream(&text, &size));
	describe(&screen, tui);
	fclose(screen.stream);
	split_lines(&tui->document, must_exist(text));
	free(text);
}

static void draw_text_line(int y, int x, const char *line)
{
	enum style style = STYLE_PLAIN;

	while (*line) {
		size_t length = strcspn(line, "\033");
		char *part = xformat("%.*s", (int)length, line);

		x = terminal_put(y, x, style, part);
		free(part);
		line += length;
		if (!*line)
			break;
		style = strncmp(line, BOLD_ON, strlen(BOLD_ON)) ? STYLE_PLAIN :
								  STYLE_BOLD;
		line = strchr(line, 'm') + 1;
	}
}

void draw_document(struct tui *tui, struct band band)
{
	const struct strings *lines = &tui->document;
	int pad = band.height > 10;
	size_t room = (size_t)(band.height - pad);

	tui->page_height = (int)room;
	tui->text.top = MIN(tui->text.top,
			    lines->count > room ? lines->count - room : 0);
	for (size_t i = 0; i < room && tui->text.top + i < lines->count; i++)
		draw_text_line(band.y + pad + (int)i, tui->width > LEAST_WIDTH,
			       lines->items[tui->text.top + i]);
}
