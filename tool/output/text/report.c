// SPDX-License-Identifier: GPL-2.0
/* A report as text: its heading, findings, ranked rows and warnings. */
#include <stdlib.h>

#include "output/bandwidth.h"
#include "output/text/parts.h"
#include "output/text/text.h"
#include "output/words.h"
#include "util/alloc.h"
#include "util/clock.h"

static void print_heading(const struct screen *screen,
			  const struct report *report)
{
	const struct snapshot *snapshot = report->snapshot;
	char *subject = query_subject(report->query, report->facts);

	screen_paragraph(screen, 0, INDENT, "[%.3f] %.2f seconds of %s",
			 to_seconds(snapshot->start),
			 to_seconds(snapshot_length(snapshot)), subject);
	free(subject);
	if (report->facts->recording) {
		char *origin = recording_describe(report->facts->recording);

		screen_paragraph(screen, 0, INDENT, "Recorded %s", origin);
		free(origin);
	}

	/* Do not claim a single node if one that went offline has counts. */
	if (snapshot->topology.nr_nodes > 1 || report->axis.count == 1)
		text_topology_notes(screen, &snapshot->topology, 0);
}

void text_legend(const struct screen *screen, uint32_t labels)
{
	for_each_label(words, labels)
		screen_paragraph(screen, INDENT, SUBINDENT, "%c %s",
				 words->mark, words->legend);
}

void text_add_cells(struct table *table, const struct group *group)
{
	for_each_column(column, table) {
		const struct field *field = column->field;
		struct value value = cell_value(column, group);
		char *text = NULL;

		if (column->kind == CELL_OTHER)
			continue;
		if (value.type != VALUE_LIST)
			text = cell_text(table, column, group);
		if (field && field->style == FIELD_LINES) {
			if (text)
				table_below(table, field->heading, text);
			for (size_t i = 0; value.type && value.list[i]; i++)
				table_below(table, i ? NULL : field->heading,
					    value.list[i]);
		}
		table_take_cell(table, text);
	}
}

static void print_omitted(const struct screen *screen,
			  const struct groups *groups)
{
	uint64_t rest = groups->total;

	for (size_t i = 0; i < groups->count; i++)
		rest -= groups->items[i].amount.count;
	screen_paragraph(screen, INDENT, INDENT,
			 "... and %s more in %s %s; see --top",
			 format_count(rest).text,
			 format_count(groups->omitted).text,
			 groups->omitted == 1 ? "row" : "rows");
}

static void collect_footnotes(struct strings *footnotes,
			      const struct table *table)
{
	const struct groups *groups = table->groups;

	for (size_t k = 0; k < groups->by.nr_keys; k++) {
		const struct key *key = groups->by.keys[k];

		if (!key->footnote ||
		    !key_applies(key, table->tracker, table->of_moves))
			continue;
		for (size_t i = 0; i < groups->count; i++)
			strings_add_once(footnotes,
					 key->footnote(groups->items[i].row));
	}
}

void text_groups(const struct screen *screen, const struct groups *groups,
		 enum memnode_tracker tracker, bool of_moves)
{
	struct table *table = table_of_groups(groups, tracker, of_moves);
	struct strings footnotes = {};
	uint32_t labels = 0;

	table_add_columns(table,
			  ALL_CELLS & ~(BIT(CELL_PATH) | BIT(CELL_ASPECT)));
	for (size_t i = 0; i < groups->count; i++) {
		table_row(table);
		text_add_cells(table, &groups->items[i]);
		labels |= groups->items[i].labels;
	}
	collect_footnotes(&footnotes, table);
	table_print(table, screen);
	if (groups->omitted)
		print_omitted(screen, groups);

	if (labels || footnotes.count)
		screen_newline(screen);
	text_legend(screen, labels);
	for (size_t i = 0; i < footnotes.count; i++)
		screen_paragraph(screen, INDENT, SUBINDENT, "%s",
				 footnotes.items[i]);
	strings_free(&footnotes);
}

static void print_moves(const struct screen *screen,
			const struct section *section)
{
	screen_section(screen, "Moved pages");
	text_groups(screen, &section->moves, section->tracker, true);
	if (!key_list_has(&section->moves.by, key_find("process")))
		screen_paragraph(screen, INDENT, INDENT,
				 "To see whose they are, use --by process.");
}

static void print_section(const struct screen *screen,
			  const struct report *report,
			  const struct section *section)
{
	text_section_totals(screen, report, section);
	if (section->unavailable)
		return;

	screen_newline(screen);
	if (report->layout)
		text_layout(screen, report->layout);
	else if (report->query->lines)
		text_contention(screen, report);
	else if (section->rows.count || section->rows.omitted)
		text_groups(screen, &section->rows, section->tracker, false);
	else
		screen_paragraph(screen, INDENT, INDENT, "%s",
				 query_no_rows(report->query,
					       section->tracker));

	if (section->moves.count)
		print_moves(screen, section);
}

void text_warnings(const struct screen *screen, const struct strings *warnings,
		   size_t indent)
{
	for (size_t i = 0; i < warnings->count; i++)
		screen_paragraph(screen, indent, indent + INDENT, "Warning: %s",
				 warnings->items[i]);
}

void text_report(const struct screen *screen, const struct report *report)
{
	print_heading(screen, report);
	text_findings(screen, &report->findings, report->query->terse_findings);
	for (size_t i = 0; i < report->nr_sections; i++)
		print_section(screen, report, &report->sections[i]);
	if (report->facts->bandwidth)
		text_bandwidth(screen, report->facts->bandwidth);

	if (report->warnings.count)
		screen_newline(screen);
	text_warnings(screen, &report->warnings, 0);
}
