// SPDX-License-Identifier: GPL-2.0
/*
 * Reports and comparisons as CSV (RFC 4180). Names are escaped so that no
 * spreadsheet takes one for a formula.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/csv.h"
#include "output/listing.h"
#include "output/words.h"
#include "util/alloc.h"
#include "util/text.h"

struct csv_stream {
	FILE *file;
	bool needs_comma;
};

static void begin_cell(struct csv_stream *stream)
{
	if (stream->needs_comma)
		fputc(',', stream->file);
	stream->needs_comma = true;
}

/* For the tool's own words and numbers, which need no escaping. */
static __printf(2, 3) void csv_plain(struct csv_stream *stream,
				     const char *format, ...)
{
	va_list args;

	begin_cell(stream);
	va_start(args, format);
	vfprintf(stream->file, format, args);
	va_end(args);
}

static bool starts_formula(const char *text)
{
	/* East Asian spreadsheets take the full-width signs too. */
	static const char *const signs[] = {
		"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20",
	};

	text += strspn(text, " \"");
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (starts_with(text, signs[i]))
			return true;
	}
	return false;
}

static void csv_text(struct csv_stream *stream, const char *raw)
{
	char *text = text_plain(raw ?: "");
	bool quoted = strpbrk(text, ",;\" ");

	begin_cell(stream);
	if (quoted)
		fputc('"', stream->file);
	for (const char *at = text; *at; at++) {
		/* In some locales, a spreadsheet begins a cell at a semicolon. */
		if ((at == text || at[-1] == ';') && starts_formula(at))
			fputc('\'', stream->file);
		if (*at == '"')
			fputc('"', stream->file);
		fputc(*at, stream->file);
	}
	if (quoted)
		fputc('"', stream->file);
	free(text);
}

static void put_list(struct csv_stream *stream, const char *const *list)
{
	char *text = NULL;

	for (; *list; list++)
		xappend(&text, ";", "%s", *list);
	csv_text(stream, text);
	free(text);
}

static void csv_value(struct csv_stream *stream, struct value value)
{
	switch (value.type) {
	case VALUE_NULL:
		begin_cell(stream);
		break;
	case VALUE_NUMBER:
		csv_plain(stream, "%" PRIu64, value.number);
		break;
	case VALUE_HEX:
		csv_plain(stream, "0x%" PRIx64, value.number);
		break;
	case VALUE_TIME:
		csv_plain(stream, "%s", format_seconds(value.number).text);
		break;
	case VALUE_TEXT:
		csv_text(stream, value.text);
		break;
	case VALUE_LIST:
		put_list(stream, value.list);
		break;
	}
}

static void csv_end_line(struct csv_stream *stream)
{
	fputc('\n', stream->file);
	stream->needs_comma = false;
}

/* An infinity or a NAN makes an empty cell. */
static void csv_real(struct csv_stream *stream, int digits, double number)
{
	if (isfinite(number))
		csv_plain(stream, "%.*g", digits, number);
	else
		begin_cell(stream);
}

static const struct field *find_field(const struct key_list *list,
				      const char *name)
{
	for (size_t i = 0; i < list->nr_fields; i++) {
		if (!strcmp(list->fields[i]->name, name))
			return list->fields[i];
	}
	return NULL;
}

/* Sections share the columns, so each name gets one, and a rare field none. */
static void add_fields(struct table *table, const struct key_list *by)
{
	for (size_t i = 0; i < by->nr_fields; i++) {
		const struct field *field = by->fields[i];
		bool wanted = !field->rare;

		for_each_column(column, table) {
			if (column->field && !strcmp(column->name, field->name))
				wanted = false;
		}
		if (wanted)
			table_add_field(table, field);
	}
}

/* Leaves empty the columns of fields that a section is not grouped by. */
static void begin_section(struct table *table, const struct key_list *by)
{
	for_each_column(column, table) {
		if (column->kind == CELL_FIELD)
			column->field = find_field(by, column->name);
	}
}

static void put_cell(struct csv_stream *stream, const struct column *column,
		     const struct group *group)
{
	char *words;

	switch (column->kind) {
	case CELL_LABELS:
		words = labels_describe(group->labels, " ");
		csv_text(stream, words);
		free(words);
		break;
	case CELL_CLASS:
	case CELL_LATENCY:
		csv_real(stream, 6, cell_ratio(column, group));
		break;
	default:
		csv_value(stream, cell_value(column, group));
	}
}

/* Writes the columns of the kinds in @wanted; without a @group, their names. */
static void put_cells(struct csv_stream *stream, const struct table *table,
		      uint32_t wanted, const struct group *group)
{
	for_each_column(column, table) {
		if (!(wanted & BIT(column->kind)))
			continue;
		if (group)
			put_cell(stream, column, group);
		else
			csv_text(stream, column->name ?: column->heading.text);
	}
}

static void put_groups(struct csv_stream *stream, struct table *table,
		       const struct snapshot *snapshot, const char *section,
		       const struct groups *groups)
{
	begin_section(table, &groups->by);
	for (size_t i = 0; i < groups->count && !ferror(stream->file); i++) {
		csv_value(stream, time_value(snapshot->start));
		csv_value(stream, time_value(snapshot_length(snapshot)));
		csv_text(stream, section);
		put_cells(stream, table, ALL_CELLS, &groups->items[i]);
		csv_end_line(stream);
	}
}

void csv_report(FILE *file, const struct report *report, bool with_header)
{
	struct csv_stream stream = { .file = file };
	struct table *table = table_new();

	table_add_data_columns(table, true);
	for (size_t i = 0; i < report->nr_sections; i++) {
		struct key_list by = {};

		query_keys(report->query, report->sections[i].tracker, &by);
		add_fields(table, &by);
	}
	table_add_classes(table, report->query->columns);
	if (with_header) {
		csv_plain(&stream, "time,seconds,section");
		put_cells(&stream, table, ALL_CELLS, NULL);
		csv_end_line(&stream);
	}

	for (size_t i = 0; i < report->nr_sections; i++) {
		const struct section *section = &report->sections[i];

		put_groups(&stream, table, report->snapshot,
			   trackers[section->tracker].name, &section->rows);
		put_groups(&stream, table, report->snapshot, "moves",
			   &section->moves);
	}
	table_free(table);
}

/* On each of the section's lines: a line of their own would be taken for a row. */
static void put_shares(struct csv_stream *stream,
		       const struct section_change *section)
{
	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++) {
		for (enum side side = 0; side < NR_SIDES; side++) {
			struct share share = section->shares[kind].sides[side];

			csv_real(stream, 10,
				 share.total ? 100 * share_fraction(share) :
					       NAN);
		}
	}
}

static void put_change(struct csv_stream *stream, const struct table *table,
		       const struct section_change *section,
		       const struct row_change *row)
{
	const struct group group = { .row = row->row, .labels = row->labels };

	csv_text(stream, trackers[section->tracker].name);
	put_cells(stream, table, NODE_CELLS, &group);
	for (enum side side = 0; side < NR_SIDES; side++) {
		csv_value(stream, number_value(row->change.counts[side]));
		csv_real(stream, 10, row->change.rates[side]);
	}
	csv_real(stream, 10, change_percent(&row->change));
	put_cells(stream, table, KEY_CELLS, &group);
	put_shares(stream, section);
	csv_end_line(stream);
}

void csv_diff(FILE *file, const struct comparison *comparison)
{
	struct csv_stream stream = { .file = file };
	struct table *table = table_new();

	table_add_data_columns(table, true);
	for (size_t i = 0; i < comparison->nr_sections; i++)
		add_fields(table, &comparison->sections[i].by);

	csv_plain(&stream, "section");
	put_cells(&stream, table, NODE_CELLS, NULL);
	csv_plain(&stream, "old_count,old_rate,new_count,new_rate,change");
	put_cells(&stream, table, KEY_CELLS, NULL);
	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++)
		csv_plain(&stream, "old_%s_share,new_%s_share",
			  share_names[kind], share_names[kind]);
	csv_end_line(&stream);

	for (size_t i = 0; i < comparison->nr_sections; i++) {
		const struct section_change *section = &comparison->sections[i];

		begin_section(table, &section->by);
		for (size_t n = 0; n < section->nr_rows && !ferror(file); n++)
			put_change(&stream, table, section, &section->rows[n]);
	}
	table_free(table);
}
