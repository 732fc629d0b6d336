// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "output/csv.h"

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

void csv_add_fields(struct key_list *all, const struct key_list *some)
{
	for (size_t i = 0; i < some->nr_fields; i++) {
		if (!some->fields[i]->rare &&
		    !find_field(all, some->fields[i]->name))
			all->fields[all->nr_fields++] = some->fields[i];
	}
}

void csv_fields(struct csv_stream *stream, const struct key_list *all,
		const struct key_list *by, const struct row *row)
{
	for (size_t i = 0; i < all->nr_fields; i++) {
		const struct field *field = find_field(by,
						       all->fields[i]->name);

		csv_value(stream, field ? field->get(row) : (struct value){});
	}
}

void csv_nodes(struct csv_stream *stream, const struct row *row)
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
	put_number_if(stream, slab && row->origin->record.described,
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
