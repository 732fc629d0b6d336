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
#include "util/alloc.h"
#include "util/text.h"

#define CSV_NODE_HEADINGS "home,alloc_node,free_node,cpu_node,to_node"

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
		if (!strncmp(text, signs[i], strlen(signs[i])))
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
	const uint64_t second = NSEC_PER_SEC;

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
		csv_plain(stream, "%" PRIu64 ".%09" PRIu64,
			  value.number / second, value.number % second);
		break;
	case VALUE_TEXT:
		csv_text(stream, value.text);
		break;
	case VALUE_LIST:
		put_list(stream, value.list);
		break;
	}
}

static void csv_node(struct csv_stream *stream, int node)
{
	if (node == NO_NODE)
		begin_cell(stream);
	else
		csv_plain(stream, "%d", node);
}

static void csv_labels(struct csv_stream *stream, uint32_t labels)
{
	char *words = labels_describe(labels, " ");

	csv_text(stream, words);
	free(words);
}

static void csv_end_line(struct csv_stream *stream)
{
	fputc('\n', stream->file);
	stream->needs_comma = false;
}

struct sheet {
	struct csv_stream stream;
	const struct report *report;
	struct key_list fields;
};

static const struct field *find_field(const struct key_list *list,
				      const char *name)
{
	for (size_t i = 0; i < list->nr_fields; i++) {
		if (!strcmp(list->fields[i]->name, name))
			return list->fields[i];
	}
	return NULL;
}

static void csv_add_fields(struct key_list *all, const struct key_list *some)
{
	for (size_t i = 0; i < some->nr_fields; i++) {
		if (!some->fields[i]->rare &&
		    !find_field(all, some->fields[i]->name))
			all->fields[all->nr_fields++] = some->fields[i];
	}
}

static void csv_fields(struct csv_stream *stream, const struct key_list *all,
		       const struct key_list *by, const struct row *row)
{
	for (size_t i = 0; i < all->nr_fields; i++) {
		const struct field *field = find_field(by,
						       all->fields[i]->name);

		csv_value(stream, field ? field->get(row) : (struct value){});
	}
}

static void csv_nodes(struct csv_stream *stream, const struct row *row)
{
	bool moved = row->kind == MEMNODE_ROW_MOVE;

	csv_node(stream, row->home);
	csv_node(stream, row->access || moved ? NO_NODE : row->alloc_node);
	csv_node(stream, row->free_node);
	csv_node(stream, row->access ? row->cpu_node : NO_NODE);
	csv_node(stream, row->to_node);
}

static void put_share(struct csv_stream *stream, const struct group *group,
		      enum aspect aspect, unsigned int bucket)
{
	const struct breakdown *breakdown = group->breakdown;

	if (!breakdown || !breakdown_known(breakdown, aspect))
		csv_text(stream, NULL);
	else if (aspect == ASPECT_LATENCY)
		csv_plain(stream, "%.6g",
			  (double)breakdown->latency /
				  (double)breakdown_known(breakdown, aspect));
	else
		csv_plain(stream, "%.6g",
			  100 * (double)breakdown->weights[aspect][bucket] /
				  (double)breakdown_total(breakdown, aspect));
}

/* The cells of --columns, or their headings if @group is NULL. */
static void put_aspect(struct csv_stream *stream, const struct group *group,
		       enum aspect aspect)
{
	for (unsigned int bucket = 0; bucket < NR_CLASSES; bucket++) {
		const char *name = class_name(aspect, bucket);

		if (name && group)
			put_share(stream, group, aspect, bucket);
		else if (name)
			csv_plain(stream, "%s:%s", aspect_name(aspect),
				  aspect == ASPECT_LATENCY ? "mean" : name);
	}
}

static void end_line(struct sheet *sheet, const struct group *group)
{
	for (enum aspect i = 0; i < NR_ASPECTS; i++) {
		if (sheet->report->query->columns & BIT(i))
			put_aspect(&sheet->stream, group, i);
	}
	csv_end_line(&sheet->stream);
}

static void put_header(struct sheet *sheet)
{
	csv_plain(&sheet->stream,
		  "time,seconds,section," CSV_NODE_HEADINGS
		  ",count,bytes,bytes_requested,foreign_predecessors,notes");
	for (size_t i = 0; i < sheet->fields.nr_fields; i++)
		csv_text(&sheet->stream, sheet->fields.fields[i]->name);
	end_line(sheet, NULL);
}

static void put_number_if(struct csv_stream *stream, bool applies,
			  uint64_t number)
{
	csv_value(stream, applies ? number_value(number) : (struct value){});
}

static void put_group(struct sheet *sheet, const char *section,
		      const struct groups *groups, const struct group *group)
{
	const struct snapshot *snapshot = sheet->report->snapshot;
	struct csv_stream *stream = &sheet->stream;
	const struct row *row = group->row;
	bool slab = row->tracker == MEMNODE_TRACKER_SLAB;

	csv_value(stream, time_value(snapshot->start));
	csv_value(stream, time_value(snapshot->end - snapshot->start));
	csv_text(stream, section);
	csv_nodes(stream, row);
	csv_value(stream, number_value(group->amount.count));
	put_number_if(stream, !row->access, group->amount.bytes);
	put_number_if(stream, slab, group->amount.bytes_requested);
	put_number_if(stream, slab && row->origin->entry.described,
		      group->foreign_predecessors);
	csv_labels(stream, group->labels);
	csv_fields(stream, &sheet->fields, &groups->by, row);
	end_line(sheet, group);
}

static void put_groups(struct sheet *sheet, const char *section,
		       const struct groups *groups)
{
	for (size_t i = 0; i < groups->count && !ferror(sheet->stream.file);
	     i++)
		put_group(sheet, section, groups, &groups->items[i]);
}

void csv_report(FILE *file, const struct report *report, bool with_header)
{
	struct sheet sheet = { .stream.file = file, .report = report };

	for (size_t i = 0; i < report->nr_sections; i++) {
		struct key_list by = {};

		query_keys(report->query, report->sections[i].tracker, &by);
		csv_add_fields(&sheet.fields, &by);
	}
	if (with_header)
		put_header(&sheet);

	for (size_t i = 0; i < report->nr_sections; i++) {
		const struct section *section = &report->sections[i];

		put_groups(&sheet, trackers[section->tracker].name,
			   &section->rows);
		put_groups(&sheet, "moves", &section->moves);
	}
}

/* On each of the section's lines: a line of their own would be taken for a row. */
static void put_shares(struct csv_stream *stream,
		       const struct section_change *section)
{
	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++) {
		for (enum side side = 0; side < NR_SIDES; side++) {
			struct share share = section->shares[kind].sides[side];

			if (share.total)
				csv_plain(stream, "%.10g",
					  100 * share_fraction(share));
			else
				csv_text(stream, NULL);
		}
	}
}

static void put_row(struct csv_stream *stream, const struct key_list *fields,
		    const struct section_change *section,
		    const struct row_change *row)
{
	double percent = change_percent(&row->change);

	csv_text(stream, trackers[section->tracker].name);
	csv_nodes(stream, row->row);
	for (enum side side = 0; side < NR_SIDES; side++) {
		csv_value(stream, number_value(row->change.counts[side]));
		csv_plain(stream, "%.10g", row->change.rates[side]);
	}
	if (isfinite(percent))
		csv_plain(stream, "%.10g", percent);
	else
		csv_text(stream, NULL);
	csv_labels(stream, row->labels);
	csv_fields(stream, fields, &section->by, row->row);
	put_shares(stream, section);
	csv_end_line(stream);
}

void csv_diff(FILE *file, const struct comparison *comparison)
{
	struct csv_stream stream = { .file = file };
	struct key_list fields = {};

	for (size_t i = 0; i < comparison->nr_sections; i++)
		csv_add_fields(&fields, &comparison->sections[i].by);

	csv_plain(&stream,
		  "section," CSV_NODE_HEADINGS
		  ",old_count,old_rate,new_count,new_rate,change,notes");
	for (size_t i = 0; i < fields.nr_fields; i++)
		csv_text(&stream, fields.fields[i]->name);
	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++)
		csv_plain(&stream, "old_%s_share,new_%s_share",
			  share_names[kind], share_names[kind]);
	csv_end_line(&stream);

	for (size_t i = 0; i < comparison->nr_sections; i++) {
		const struct section_change *section = &comparison->sections[i];

		for (size_t n = 0; n < section->nr_rows && !ferror(file); n++)
			put_row(&stream, &fields, section, &section->rows[n]);
	}
}
