// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/alloc.h"
#include "output/json/access.h"

static struct json_object *json_positive(uint64_t number)
{
	return number ? json_number(number) : NULL;
}

static struct json_object *json_ratio(double part, uint64_t whole)
{
	double ratio = part / (double)whole;
	char *text = xformat("%.6g", ratio);
	struct json_object *object = json_object_new_double_s(ratio, text);

	free(text);
	return must_exist(object);
}

static struct json_object *json_lacking(const struct report *report,
					const struct section *section)
{
	struct json_object *object = json_new_object();

	for (enum aspect i = 0; i < NR_ASPECTS; i++) {
		const char *reason = report_lacks(report, section, i);

		if (reason)
			json_set(object, aspect_name(i), json_text(reason));
	}
	return object;
}

void json_put_sampling(struct json_stream *stream, const struct report *report,
		       const struct section *section)
{
	const struct sampling *sampling = &report->facts->sampling;

	json_put(stream, "source", json_text(source_name(sampling->source)));
	json_put(stream, "pmu", json_text(sampling->pmu));
	json_put(stream, "frequency", json_positive(sampling->frequency));
	json_put(stream, "ldlat", json_positive(sampling->load_latency));
	json_put(stream, "meaning", json_text(sampling_meaning(sampling)));
	json_put(stream, "shared",
		 json_flag(sampling->flags & MEMNODE_SOURCE_F_SHARED));
	json_put(stream, "passed_over", json_text(sampling->passed_over));
	json_put(stream, "unavailable_columns", json_lacking(report, section));
}

static struct json_object *json_shares(const struct breakdown *breakdown,
				       enum aspect aspect)
{
	uint64_t total = breakdown_total(breakdown, aspect);
	struct json_object *object = json_new_object();

	for (unsigned int i = 0; i < NR_CLASSES; i++) {
		uint64_t weight = breakdown->weights[aspect][i];

		if (weight)
			json_set(object, class_name(aspect, i),
				 json_ratio(100 * (double)weight, total));
	}
	return object;
}

static struct json_object *json_latency(const struct breakdown *breakdown)
{
	uint64_t count = breakdown_known(breakdown, ASPECT_LATENCY);
	struct json_object *histogram = json_new_array();
	struct json_object *object = json_new_object();

	for (unsigned int i = 0; i < NO_CLASS; i++) {
		uint64_t weight = breakdown->weights[ASPECT_LATENCY][i];
		struct json_object *bar;

		if (!weight)
			continue;
		bar = json_new_object();
		json_set(bar, "from", json_number(1ULL << i));
		json_set(bar, "to", json_number((2ULL << i) - 1));
		json_set(bar, "count", json_number(weight));
		json_push(histogram, bar);
	}
	json_set(object, "mean", json_ratio((double)breakdown->latency, count));
	json_set(object, "count", json_number(count));
	json_set(object, "histogram", histogram);
	return object;
}

static struct json_object *json_column(const struct breakdown *breakdown,
				       enum aspect aspect)
{
	if (!breakdown_known(breakdown, aspect))
		return NULL;
	return aspect == ASPECT_LATENCY ? json_latency(breakdown) :
					  json_shares(breakdown, aspect);
}

struct json_object *json_columns(const struct breakdown *breakdown,
				 uint32_t aspects)
{
	struct json_object *object = json_new_object();

	for (enum aspect i = 0; i < NR_ASPECTS; i++) {
		if (aspects & BIT(i))
			json_set(object, aspect_name(i),
				 json_column(breakdown, i));
	}
	return object;
}

static struct json_object *json_samples(const struct sample_total *total,
					uint32_t aspects)
{
	struct json_object *object = json_new_object();

	json_set(object, "count", json_number(total->count));
	if (aspects)
		json_set(object, "columns",
			 json_columns(&total->breakdown, aspects));
	return object;
}

static void set_count_if(struct json_object *object, const char *name,
			 bool measured, uint64_t count)
{
	json_set(object, name, measured ? json_number(count) : NULL);
}

struct json_object *json_access_summary(const struct report *report,
					const struct section *section)
{
	const struct sampling *sampling = &report->facts->sampling;
	const struct access_summary *summary = &section->summary.access;
	bool timer = sampling->source == MEMNODE_SOURCE_TIMER;
	struct json_object *object = json_new_object();
	uint32_t aspects = report->query->columns;

	json_set(object, "samples", json_samples(&summary->all, aspects));
	json_set(object, "remote", json_samples(&summary->remote, aspects));
	set_count_if(object, "preceding", timer, summary->preceding);
	set_count_if(object, "interrupted", timer, summary->interrupted);
	set_count_if(object, "address_lost", timer, summary->address_lost);
	set_count_if(object, "major_faults",
		     sampling->source == MEMNODE_SOURCE_FAULTS,
		     summary->major_faults);
	set_count_if(object, "untracked", sampling->joined, summary->untracked);
	json_set(object, "resident_bytes",
		 json_value(report->snapshot->resident_bytes));
	json_set(object, "tracked_bytes",
		 json_value(report->snapshot->tracked_bytes));
	return object;
}

struct json_object *json_sources(const struct status *status)
{
	struct json_object *sources = json_new_array();

	for (enum memnode_source i = 0; i < NR_SOURCES; i++) {
		const struct source_status *source = &status->sources[i];
		struct json_object *object = json_new_object();

		json_set(object, "name", json_text(source_name(i)));
		json_set(object, "available", json_flag(!source->problem));
		json_set(object, "pmu", json_text(source->pmu));
		json_set(object, "reason", json_text(source->problem));
		json_push(sources, object);
	}
	return sources;
}
