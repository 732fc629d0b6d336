// SPDX-License-Identifier: GPL-2.0
/* The mappings and the structs with the most remote samples. */
#include <stdlib.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "output/html/parts.h"
#include "output/json/parts.h"

#define MAX_MAPPINGS 8
#define MAX_COLUMNS 128
#define MAX_LAYOUTS 8
#define MAX_LAYOUT_ENTRIES 2000

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A sample's place: a page of a mapping, or a type, in which @page is 0. */
struct spot {
	uintptr_t object;
	uint64_t pid; /* of the address space; 0 for offsets in a file */
	uint64_t page;
	const struct row *row;
};

/* The spots of one object. */
struct run_of_spots {
	const struct spot *first;
	size_t count, nr_pages;
	uint64_t samples, remote;
};

struct survey {
	struct spot *spots;
	size_t nr_spots;
	struct run_of_spots *runs; /* the hottest first */
	size_t nr_runs;
	uint64_t observers_samples; /* which are not among the spots */
};

typedef bool locate_fn(const struct access *access, struct spot *spot);

static bool locate_page(const struct access *access, struct spot *spot)
{
	bool in_file = access->region->file.device &&
		       access->region_offset.type;
	struct value place = in_file ? access->region_offset : access->address;

	spot->object = (uintptr_t)access->region;
	spot->pid = in_file ? 0 : (uint64_t)access->pid;
	spot->page = place.number - access->page_offset.number;
	return place.type && access->region->name;
}

/* Each compilation unit has its own copy of a type, but one atom names all. */
static bool locate_type(const struct access *access, struct spot *spot)
{
	const struct typing *typing = &access->typing;

	spot->object = (uintptr_t)typing->type;
	return typing->type && typing->place.type &&
	       type_is_aggregate(typing->place.type);
}

static int by_place(const void *first, const void *second)
{
	const struct spot *a = first, *b = second;

	if (a->object != b->object)
		return COMPARE(a->object, b->object);
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) :
				  COMPARE(a->page, b->page);
}

static int hottest_first(const void *first, const void *second)
{
	const struct run_of_spots *a = first, *b = second;

	return a->remote != b->remote ? COMPARE(b->remote, a->remote) :
					COMPARE(b->samples, a->samples);
}

static void find_runs(struct survey *survey)
{
	struct run_of_spots *run = NULL;

	for (size_t i = 0; i < survey->nr_spots; i++) {
		const struct spot *spot = &survey->spots[i];
		const struct row *row = spot->row;

		if (!run || spot->object != run->first->object ||
		    spot->pid != run->first->pid) {
			run = array_push(survey->runs, survey->nr_runs);
			run->first = spot;
		}
		if (!run->count++ || spot->page != spot[-1].page)
			run->nr_pages++;
		run->samples += row->amount.count;
		if (row->home != row->cpu_node)
			run->remote += row->amount.count;
	}
}

static struct survey take_survey(const struct report *report, locate_fn *locate)
{
	const struct snapshot *snapshot = report->snapshot;
	struct survey survey = {};

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];
		struct spot spot = { .row = row };

		if (!row->access || row->home == NO_NODE ||
		    !row_is_listed(report->query, row) ||
		    !locate(row->access, &spot))
			continue;
		if (row->flags & MEMNODE_ROW_F_OBSERVER)
			survey.observers_samples += row->amount.count;
		else
			*array_push(survey.spots, survey.nr_spots) = spot;
	}
	if (!survey.nr_spots)
		return survey;

	qsort(survey.spots, survey.nr_spots, sizeof(*survey.spots), by_place);
	find_runs(&survey);
	qsort(survey.runs, survey.nr_runs, sizeof(*survey.runs), hottest_first);
	return survey;
}

static void survey_free(struct survey *survey)
{
	free(survey->spots);
	free(survey->runs);
}

/* Takes the spots from @first up to @end, which lie in @nr_pages pages. */
static struct json_object *json_column(const struct spot *first,
				       const struct spot *end, size_t nr_pages)
{
	struct json_object *object = json_new_object();
	struct json_object *nodes = json_new_array();
	struct {
		uint64_t samples, remote, as_home;
	} counts[MAX_NODES] = {};

	for (const struct spot *spot = first; spot < end; spot++) {
		const struct row *row = spot->row;

		counts[row->home].as_home += row->amount.count;
		counts[row->cpu_node].samples += row->amount.count;
		if (row->home != row->cpu_node)
			counts[row->cpu_node].remote += row->amount.count;
	}
	for (size_t id = 0; id < MAX_NODES; id++) {
		struct json_object *node;

		if (!counts[id].samples && !counts[id].as_home)
			continue;
		node = json_new_array();
		json_push(node, json_number(id));
		json_push(node, json_number(counts[id].samples));
		json_push(node, json_number(counts[id].remote));
		json_push(node, json_number(counts[id].as_home));
		json_push(nodes, node);
	}
	json_set(object, "first", json_value(hex_value(first->page)));
	json_set(object, "last", json_value(hex_value(end[-1].page)));
	json_set(object, "pages", json_number(nr_pages));
	json_set(object, "nodes", nodes);
	return object;
}

/* Only sampled pages take room: "[anon]" may span terabytes of addresses. */
static struct json_object *json_columns(const struct run_of_spots *run)
{
	const struct spot *first = run->first, *end = first + run->count;
	size_t width = howmany(run->nr_pages, MAX_COLUMNS), nr_pages = 1;
	struct json_object *columns = json_new_array();

	for (const struct spot *spot = first + 1; spot < end; spot++) {
		if (spot->page == spot[-1].page || nr_pages++ < width)
			continue;
		json_push(columns, json_column(first, spot, width));
		first = spot;
		nr_pages = 1;
	}
	json_push(columns, json_column(first, end, nr_pages));
	return columns;
}

static struct json_object *json_mapping(const struct run_of_spots *run)
{
	const struct row *row = run->first->row;
	struct json_object *object = json_new_object();
	uint64_t pid = run->first->pid;

	/* A process has had another name if it ran a new program. */
	for (size_t i = 0; i < run->count; i++) {
		if (run->first[i].row->amount.count > row->amount.count)
			row = run->first[i].row;
	}

	json_set(object, "name", html_name(row->access->region->name));
	json_set(object, "pid", pid ? json_number(pid) : NULL);
	json_set(object, "comm",
		 pid ? html_name(row->access->owner->comm) : NULL);
	json_set(object, "count", json_number(run->samples));
	json_set(object, "remote", json_number(run->remote));
	json_set(object, "pages", json_number(run->nr_pages));
	json_set(object, "columns", json_columns(run));
	return object;
}

static struct json_object *json_ranking(struct json_object *items,
					const struct survey *survey)
{
	struct json_object *object = json_new_object();

	json_set(object, "omitted",
		 json_number(survey->nr_runs -
			     json_object_array_length(items)));
	json_set(object, "observer", json_number(survey->observers_samples));
	json_set(object, "items", items);
	return object;
}

struct json_object *html_mappings(const struct report *report)
{
	struct survey survey = take_survey(report, locate_page);
	struct json_object *mappings = json_new_array();

	for (size_t i = 0; i < MIN(survey.nr_runs, MAX_MAPPINGS); i++)
		json_push(mappings, json_mapping(&survey.runs[i]));
	survey_free(&survey);
	return json_ranking(mappings, &survey);
}

/* As for "layout", samples count also where the type is part of another. */
static void push_layout(struct json_object *layouts, struct type *type,
			const struct survey *survey)
{
	struct layout *layout = layout_new(type);

	if (layout->nr_entries <= MAX_LAYOUT_ENTRIES) {
		for (size_t i = 0; i < survey->nr_spots; i++)
			layout_add(layout, survey->spots[i].row);
		json_push(layouts, json_layout(layout));
	}
	layout_free(layout);
}

struct json_object *html_layouts(const struct report *report)
{
	struct survey survey = take_survey(report, locate_type);
	struct json_object *layouts = json_new_array();

	for (size_t i = 0; i < MIN(survey.nr_runs, MAX_LAYOUTS); i++)
		push_layout(
			layouts,
			survey.runs[i].first->row->access->typing.place.type,
			&survey);
	survey_free(&survey);
	return json_ranking(layouts, &survey);
}
