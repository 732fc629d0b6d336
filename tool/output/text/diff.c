// SPDX-License-Identifier: GPL-2.0
/* A comparison of two captures, as text. */
#include <math.h>
#include <stdlib.h>

#include "output/text/parts.h"
#include "output/text/text.h"
#include "output/words.h"
#include "util/alloc.h"
#include "util/clock.h"

static struct figure format_per_second(double rate)
{
	if (rate >= 10 && rate < (double)INT64_MAX)
		return format_count((uint64_t)(rate + 0.5));
	return figure_of("%.2g", rate);
}

/* A small change is not rounded to 0%, nor a large fall to -100%. */
static struct figure format_percent(double percent, bool is_gone)
{
	double size = fabs(percent);

	if (isinf(percent))
		return (struct figure){ "new" };
	if (percent == 0)
		return (struct figure){ "0%" };
	if (is_gone)
		return (struct figure){ "gone" };
	if (percent < -99.9)
		percent = -99.9;
	return figure_of(size < 0.1  ? "%+.1g%%" :
			 size < 1000 ? "%+.1f%%" :
				       "%+.0f%%",
			 percent);
}

static struct figure format_change(const struct change *change)
{
	return format_percent(change_percent(change),
			      !change->counts[SIDE_NEW]);
}

struct figure format_growth(const struct share_change *change)
{
	return format_percent(share_growth(change),
			      !change->sides[SIDE_NEW].count);
}

static struct figure format_fraction(struct share share)
{
	return share.total ? format_share(share.count, share.total) :
			     (struct figure){ "-" };
}

const char *share_title(enum memnode_tracker tracker, enum share_kind kind)
{
	static const char *const titles[NR_SHARE_KINDS] = {
		[SHARE_REMOTE] = "Remote allocations",
		[SHARE_CROSS_NODE] = "Cross-node frees",
		[SHARE_HANDOFF] = "Cross-node frees by a consumer",
	};

	return tracker == MEMNODE_TRACKER_ACCESS ? "Remote samples" :
						   titles[kind];
}

static const char *trend_caveat(enum trend trend)
{
	if (trend == TREND_NOISE)
		return "within sampling noise";
	return trend == TREND_FEW ? "too few to judge" : NULL;
}

static void print_side(const struct screen *screen,
		       const struct comparison *comparison, enum side side)
{
	const struct report *report = comparison->reports[side];
	char *origin = recording_describe(report->facts->recording);

	screen_paragraph(screen, 0, sizeof("Old:"),
			 "%s: %s, %.2f seconds of %s, %s",
			 side == SIDE_OLD ? "Old" : "New",
			 comparison->names[side],
			 to_seconds(snapshot_length(report->snapshot)),
			 report->facts->subject, origin);
	free(origin);
}

static void add_share(struct table *table, const struct section_change *section,
		      enum share_kind kind)
{
	const struct share_change *share = &section->shares[kind];
	const char *caveat = trend_caveat(share->trend);
	char *title = xstrcopy(share_title(section->tracker, kind));

	if (caveat)
		xappend(&title, " ", "(%s)", caveat);
	table_row(table);
	for (enum side side = 0; side < NR_SIDES; side++)
		table_cell(table, format_fraction(share->sides[side]).text);
	table_cell(table, format_growth(share).text);
	table_take_cell(table, title);
	if (section->tripped[kind])
		table_heat(table, HEAT_HIGH);
}

static void print_shares(const struct screen *screen,
			 const struct section_change *section)
{
	struct table *table = table_new();

	table_column(table, "OLD", COLUMN_RIGHT);
	table_column(table, "NEW", COLUMN_RIGHT);
	table_column(table, "CHANGE", COLUMN_RIGHT);
	table_column(table, "SHARE", COLUMN_FOLD);
	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++) {
		if (share_applies(kind, section->tracker))
			add_share(table, section, kind);
	}
	table_print(table, screen);
}

static void add_rate_columns(struct table *table)
{
	table_column(table, "OLD/s", COLUMN_RIGHT);
	table_column(table, "NEW/s", COLUMN_RIGHT);
	table_column(table, "CHANGE", COLUMN_RIGHT);
}

static void start_row(struct table *table, const struct change *change)
{
	table_row(table);
	for (enum side side = 0; side < NR_SIDES; side++)
		table_cell(table, format_per_second(change->rates[side]).text);
	table_cell(table, format_change(change).text);
}

static void print_totals(const struct screen *screen,
			 const struct section_change *section)
{
	struct table *table = table_new();

	add_rate_columns(table);
	table_column(table, "TOTAL", COLUMN_FOLD);
	for (size_t i = 0; i < section->nr_totals; i++) {
		const struct total_change *total = &section->totals[i];

		start_row(table, &total->change);
		table_cell(table, total->title);
	}
	table_print(table, screen);
}

static void print_rows(const struct screen *screen,
		       const struct section_change *section)
{
	const struct groups keys = { .by = section->by };
	struct table *table = table_of_groups(&keys, section->tracker, false);
	uint32_t labels = 0;

	for (size_t i = 0; i < section->nr_rows; i++)
		labels |= section->rows[i].labels;
	add_rate_columns(table);
	table_add_columns(table, NODE_CELLS | BIT(CELL_FIELD));
	if (labels)
		table_column(table, "NOTE", COLUMN_FOLD);

	for (size_t i = 0; i < section->nr_rows; i++) {
		const struct row_change *row = &section->rows[i];

		start_row(table, &row->change);
		/* No legend follows, so the labels are spelt out instead. */
		text_add_cells(table, &(struct group){ .row = row->row });
		if (labels)
			table_take_cell(table,
					labels_describe(row->labels, ", ") ?:
						xstrcopy(""));
	}
	table_print(table, screen);

	if (section->omitted)
		screen_paragraph(screen, INDENT, INDENT,
				 "... and %s more that changed less; see --top",
				 format_count(section->omitted).text);
	else if (!section->nr_rows)
		screen_paragraph(screen, INDENT, INDENT,
				 "Neither has such rows.");
}

static struct figure share_of(const struct finding *finding)
{
	return format_share(finding->count, finding->total);
}

/* For a finding that only the old report has: are the accesses still remote? */
static void print_remote_samples(const struct screen *screen,
				 const struct finding_change *change,
				 const struct share *shares)
{
	const struct share *old = &shares[SIDE_OLD], *new = &shares[SIDE_NEW];

	screen_paragraph(
		screen, INDENT, SUBINDENT,
		change->status == CHANGE_CLEARED ?
			"Cleared: %s (was %s); %s of the samples are remote, was %s" :
			"Not fixed: %s (was %s) is no longer found, but %s of the samples are remote, was %s",
		finding_types[change->kind].title, share_of(change->old).text,
		format_share(new->count, new->total).text,
		format_share(old->count, old->total).text);
}

static void print_finding_change(const struct screen *screen,
				 const struct finding_change *change,
				 const struct share *remote)
{
	const char *title = finding_types[change->kind].title;

	switch (change->status) {
	case CHANGE_NEW:
		screen_paragraph(screen, INDENT, SUBINDENT, "New: %s (%s)",
				 title, share_of(change->new).text);
		break;
	case CHANGE_REMAINS:
		if (!change->new)
			print_remote_samples(screen, change, remote);
		else
			screen_paragraph(screen, INDENT, SUBINDENT,
					 "Remains: %s (%s, was %s)", title,
					 share_of(change->new).text,
					 share_of(change->old).text);
		break;
	case CHANGE_CLEARED:
		if (finding_is_of_remote_accesses(change->kind))
			print_remote_samples(screen, change, remote);
		else
			screen_paragraph(screen, INDENT, SUBINDENT,
					 "Cleared: %s (was %s)", title,
					 share_of(change->old).text);
		break;
	default:
		screen_paragraph(
			screen, INDENT, SUBINDENT,
			"Not compared: %s (not measured in the %s: %s)", title,
			change->old ? "new" : "old",
			skip_reason_text(change->kind, change->skipped));
	}
}

static void print_finding_changes(const struct screen *screen,
				  const struct finding_changes *changes)
{
	if (!changes->count)
		return;

	screen_section(screen, "Findings");
	for (size_t i = 0; i < changes->count; i++)
		print_finding_change(screen, &changes->items[i],
				     changes->remote_samples.sides);
}

void text_diff(const struct screen *screen, const struct comparison *comparison)
{
	for (enum side side = 0; side < NR_SIDES; side++)
		print_side(screen, comparison, side);
	print_finding_changes(screen, &comparison->findings);

	for (size_t i = 0; i < comparison->nr_sections; i++) {
		const struct section_change *section = &comparison->sections[i];

		screen_section(screen, trackers[section->tracker].title);
		if (section->unavailable) {
			screen_paragraph(screen, INDENT, INDENT,
					 "Not compared: %s.",
					 section->unavailable);
			continue;
		}
		print_shares(screen, section);
		screen_newline(screen);
		print_totals(screen, section);
		screen_newline(screen);
		print_rows(screen, section);
	}

	if (comparison->warnings.count)
		screen_newline(screen);
	text_warnings(screen, &comparison->warnings, 0);
}
