// SPDX-License-Identifier: GPL-2.0
/*
 * A report as text: its heading, findings and placement, the sections that have
 * something to show, and its warnings. Unless flags say what to show, it is cut
 * to about one screen.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "output/bandwidth.h"
#include "output/text/parts.h"
#include "output/text/text.h"
#include "output/words.h"
#include "util/alloc.h"
#include "util/clock.h"

#define PAGE_LINES 50
#define LEAST_ROWS 3

/* A section has something to show if this much of it crosses nodes. */
#define LEAST_PERCENT 1
#define LEAST_COUNT(tracker) (min_evidence[tracker] / 4)

struct part {
	const struct section *section;
	bool leads; /* the first finding concerns it */
	double crossing; /* in percent, or 0 if it is too little to tell */
	bool shown;
	enum detail detail;
};

/* What to print of a report's sections. */
struct plan {
	const struct report *report;
	struct part parts[NR_TRACKERS]; /* the most relevant first */
	size_t nr_parts;
	size_t rows; /* the most for each table */
};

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

/* Prints and frees a table_of_groups(). With @terse, footnotes take one line. */
static void print_groups(const struct screen *screen, struct table *table,
			 bool terse)
{
	const struct groups *groups = table->groups;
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

	/* Of the default keys, only the cache has footnotes. */
	if (terse && footnotes.count > 1) {
		strings_free(&footnotes);
		strings_format(&footnotes,
			       "* merged with other caches; see -v");
	}
	if (!terse && (labels || footnotes.count))
		screen_newline(screen);
	text_legend(screen, labels);
	for (size_t i = 0; i < footnotes.count; i++)
		screen_paragraph(screen, INDENT, SUBINDENT, "%s",
				 footnotes.items[i]);
	strings_free(&footnotes);
}

void text_groups(const struct screen *screen, const struct groups *groups,
		 enum memnode_tracker tracker, bool of_moves)
{
	print_groups(screen, table_of_groups(groups, tracker, of_moves), false);
}

/* Copies the groups that cross nodes, or the others, to the end of @to. */
static void copy_groups(struct groups *to, const struct groups *from,
			bool crossing)
{
	for (size_t i = 0; i < from->count; i++) {
		if (row_crosses_nodes(from->items[i].row) == crossing)
			*array_push(to->items, to->count) = from->items[i];
	}
}

/* The rows that cross nodes come first. */
static void print_rows(const struct screen *screen, const struct plan *plan,
		       const struct section *section, bool of_moves)
{
	struct groups picked = of_moves ? section->moves : section->rows;
	const struct group *ranked = picked.items;
	struct groups shown;

	picked.items = xzalloc(picked.count, sizeof(*picked.items));
	for (size_t i = 0; i < picked.count; i++)
		picked.items[i] = ranked[i];
	groups_pick(&picked, plan->rows);

	shown = picked;
	shown.items = NULL;
	shown.count = 0;
	copy_groups(&shown, &picked, true);
	copy_groups(&shown, &picked, false);
	print_groups(screen,
		     table_of_groups(&shown, section->tracker, of_moves),
		     plan->report->query->picks_sections);
	free(shown.items);
	free(picked.items);
}

static void print_moves(const struct screen *screen, const struct plan *plan,
			const struct section *section)
{
	if (!section->moves.count ||
	    (plan->report->query->picks_sections &&
	     section->moves.total < LEAST_COUNT(section->tracker)))
		return;

	screen_section(screen, "Moved pages");
	print_rows(screen, plan, section, true);
	if (!key_list_has(&section->moves.by, key_find("process")))
		screen_paragraph(screen, INDENT, INDENT,
				 "To see whose they are, use --by process.");
}

static void print_section(const struct screen *screen, const struct plan *plan,
			  const struct part *part)
{
	const struct section *section = part->section;
	const struct report *report = plan->report;

	text_section_totals(screen, report, section, part->detail);
	if (section->unavailable)
		return;

	screen_newline(screen);
	if (report->layout)
		text_layout(screen, report->layout);
	else if (report->query->lines)
		text_contention(screen, report);
	else if (section->rows.count || section->rows.omitted)
		print_rows(screen, plan, section, false);
	else
		screen_paragraph(screen, INDENT, INDENT, "%s",
				 query_no_rows(report->query,
					       section->tracker));
	print_moves(screen, plan, section);
}

static void print_sections(const struct screen *screen, const struct plan *plan)
{
	bool titled = false;

	for (size_t i = 0; i < plan->nr_parts; i++) {
		if (plan->parts[i].shown)
			print_section(screen, plan, &plan->parts[i]);
	}
	if (plan->report->facts->bandwidth)
		text_bandwidth(screen, plan->report->facts->bandwidth);

	for (size_t i = 0; i < plan->nr_parts; i++) {
		if (plan->parts[i].shown)
			continue;
		if (!titled)
			screen_section(screen, "Left out; see -v");
		titled = true;
		text_section_line(screen, plan->parts[i].section);
	}
}

void text_warnings(const struct screen *screen, const struct strings *warnings,
		   size_t indent)
{
	for (size_t i = 0; i < warnings->count; i++)
		screen_paragraph(screen, indent, indent + INDENT, "Warning: %s",
				 warnings->items[i]);
}

static void print_report(const struct screen *screen, const struct plan *plan)
{
	const struct report *report = plan->report;

	print_heading(screen, report);
	text_findings(screen, &report->findings, report->query->terse_findings);
	text_placement(screen, report);
	print_sections(screen, plan);
	if (report->warnings.count)
		screen_newline(screen);
	text_warnings(screen, &report->warnings, 0);
}

/* Frees by exit or reclaim, and what has no cure, say nothing of a workload. */
static uint64_t count_crossing(const struct groups *groups)
{
	uint64_t count = 0;

	for (size_t i = 0; i < groups->count + groups->omitted; i++) {
		const struct group *group = &groups->items[i];
		const struct row *row = group->row;

		if (row_is_consumer_free(row) ||
		    (row_is_remote(row) &&
		     !(group->labels & (LABEL_OBSERVER | LABEL_UNAVOIDABLE))))
			count += group->amount.count;
	}
	return count;
}

static double percent_crossing(const struct section *section)
{
	uint64_t moved = section->summary.moved.count;
	uint64_t count = count_crossing(&section->rows) + moved;

	if (count < LEAST_COUNT(section->tracker))
		return 0;
	return 100 * (double)count / (double)(section->rows.total + moved);
}

static bool has_rows(const struct section *section)
{
	return section->rows.total || section->moves.total;
}

static int most_relevant_first(const void *first, const void *second)
{
	const struct part *a = first, *b = second;

	if (a->leads != b->leads)
		return COMPARE(b->leads, a->leads);
	if (a->crossing != b->crossing)
		return COMPARE(b->crossing, a->crossing);
	return COMPARE(has_rows(b->section), has_rows(a->section)) ?:
		       COMPARE(a->section->tracker, b->section->tracker);
}

static bool has_finding(const struct report *report,
			const struct section *section)
{
	for (size_t i = 0; i < report->findings.count; i++) {
		if (finding_types[report->findings.items[i].kind].tracker ==
		    section->tracker)
			return true;
	}
	return false;
}

static bool is_worth_showing(const struct report *report,
			     const struct part *part)
{
	const struct section *section = part->section;

	/* With filters or keys, that there are no rows is the answer. */
	if (!report->query->picks_sections || report->nr_sections == 1 ||
	    section->unavailable)
		return true;
	return has_rows(section) &&
	       (part->crossing >= LEAST_PERCENT ||
		has_finding(report, section) || report->axis.count == 1);
}

static void plan_init(struct plan *plan, const struct report *report)
{
	*plan = (struct plan){ report, .rows = ALL_ROWS };
	for (size_t i = 0; i < report->nr_sections; i++) {
		const struct section *section = &report->sections[i];
		struct part *part = &plan->parts[plan->nr_parts++];

		part->section = section;
		part->leads = section == report_section_of_finding(report);
		part->crossing = percent_crossing(section);
		part->shown = is_worth_showing(report, part);
		part->detail = report->query->verbose ? DETAIL_ALL :
							DETAIL_CROSSINGS;
	}
	qsort(plan->parts, plan->nr_parts, sizeof(*plan->parts),
	      most_relevant_first);
}

static bool plan_fits(const struct plan *plan, size_t width)
{
	struct document document = {};
	size_t lines;

	print_report(&(struct screen){ .width = width, .document = &document },
		     plan);
	lines = document.nr_lines;
	document_free(&document);
	return lines <= PAGE_LINES;
}

/*
 * Starts from the least that is of use, and adds what fits: further sections,
 * then matrices, then rows.
 */
static void plan_cut(struct plan *plan, size_t width)
{
	const struct query *query = plan->report->query;
	struct part *parts = plan->parts;
	bool waits[NR_TRACKERS] = {}, is_first = true;
	size_t most_rows = 0;

	plan->rows = LEAST_ROWS;
	for (size_t i = 0; i < plan->nr_parts; i++) {
		const struct section *section = parts[i].section;

		parts[i].detail = DETAIL_TOTALS;
		most_rows = MAX(most_rows,
				MAX(section->rows.count, section->moves.count));
		if (!parts[i].shown || section->unavailable)
			continue;
		waits[i] = query->picks_sections && !is_first;
		parts[i].shown = !waits[i];
		is_first = false;
	}

	for (size_t i = 0; i < plan->nr_parts; i++) {
		if (!waits[i])
			continue;
		parts[i].shown = true;
		parts[i].shown = plan_fits(plan, width);
	}
	for (size_t i = 0; i < plan->nr_parts; i++) {
		parts[i].detail = DETAIL_CROSSINGS;
		if (!plan_fits(plan, width))
			parts[i].detail = DETAIL_TOTALS;
	}
	while (plan->rows < most_rows) {
		plan->rows++;
		if (!plan_fits(plan, width)) {
			plan->rows--;
			break;
		}
	}
}

void text_report(const struct screen *screen, const struct report *report)
{
	const struct query *query = report->query;
	struct plan plan;

	plan_init(&plan, report);
	if (query->picks_rows && !query->verbose && !query->by.nr_keys &&
	    !query->columns && !query->live && !query_filters_names(query))
		plan_cut(&plan, screen->width);
	print_report(screen, &plan);
}
