// SPDX-License-Identifier: GPL-2.0
/* The answer of "status", as JSON. */
#include "output/bandwidth.h"
#include "output/json/json.h"
#include "output/json/stream.h"

static struct json_object *json_memory(const struct status *status)
{
	static const char *const names[NR_MEMORY_USES] = {
		[MEMORY_RECORDS] = "record_bytes",
		[MEMORY_OBJECTS] = "object_bytes",
		[MEMORY_NODES] = "node_bytes",
		[MEMORY_CPUS] = "cpu_bytes",
		[MEMORY_OTHER] = "other_bytes",
		[MEMORY_ACCESS] = "access_bytes",
	};
	struct json_object *memory = json_new_object();

	json_set(memory, "total_bytes",
		 json_value(status_total_memory(status)));
	for (enum memory_use use = 0; use < NR_MEMORY_USES; use++)
		json_set(memory, names[use],
			 json_value(status->memory_bytes[use]));
	return memory;
}

static struct json_object *json_standing(const struct standing *standing)
{
	struct json_object *object = json_new_object();
	struct json_object *names = json_new_array();
	struct key_list keys = {};

	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		if (standing->trackers & BIT(i))
			json_push(names, json_text(trackers[i].name));
	}
	json_set(object, "trackers", names);

	names = json_new_array();
	key_list_add_recorded(&keys, standing->keys);
	for (size_t i = 0; i < keys.nr_keys; i++)
		json_push(names, json_text(keys.keys[i]->name));
	json_set(object, "keys", names);
	json_set(object, "scoped", json_flag(standing->scoped));
	json_set(object, "overhead",
		 standing->overhead ?
			 json_real(overhead_percent(standing->overhead), 2) :
			 NULL);
	json_set(object, "recorded_share",
		 json_real(100 * recorded_ratio(standing->recorded,
						standing->passed_over),
			   2));
	json_set(object, "time", json_value(time_value(standing->since)));
	return object;
}

static struct json_object *json_module(const struct status *status)
{
	struct json_object *parameters = json_new_object();
	struct json_object *module = json_new_object();

	json_set(parameters, "rows", json_value(status->rows));
	json_set(parameters, "scope_rows", json_value(status->scope_rows));
	json_set(parameters, "object_mb", json_value(status->object_mb));
	json_set(parameters, "access_rows", json_value(status->access_rows));

	json_set(module, "version", json_text(status->version));
	json_set(module, "page_size", json_value(status->page_size));
	json_set(module, "holds", json_value(status->holds));
	json_set(module, "max_holds", json_value(status->max_holds));
	json_set(module, "started",
		 status->standing.present ? json_standing(&status->standing) :
					    NULL);
	json_set(module, "memory", json_memory(status));
	json_set(module, "parameters", parameters);
	return module;
}

static struct json_object *json_path(const struct path *path)
{
	struct json_object *object = json_new_object();

	json_set(object, "name", json_text(path->name));
	json_set(object, "coverage", json_text(coverage_name(path->coverage)));
	json_set(object, "detail", json_text(path->detail));
	return object;
}

static struct json_object *json_sources(const struct status *status)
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

static void put_coverage(struct json_stream *stream,
			 const struct status *status,
			 enum memnode_tracker tracker)
{
	const struct coverage *coverage = &status->coverage;
	bool sampled = tracker == MEMNODE_TRACKER_ACCESS;

	if (!(status->trackers & BIT(tracker))) {
		json_put(stream, sampled ? "sources" : "paths", NULL);
		json_put(stream, "unavailable", json_text(TRACKER_MISSING));
		return;
	}
	if (sampled) {
		json_put(stream, "sources", json_sources(status));
		return;
	}

	json_open(stream, "paths", '[');
	for (size_t i = 0; i < coverage->nr_paths; i++) {
		if (coverage->paths[i].tracker == tracker)
			json_put(stream, NULL, json_path(&coverage->paths[i]));
	}
	json_close(stream, ']');
}

void json_status(FILE *file, const struct topology *topology,
		 const struct status *status, const char *reason)
{
	struct json_stream stream;

	json_begin(&stream, file);
	json_put(&stream, "version", json_text(MEMNODE_VERSION));
	json_put(&stream, "nodes", json_topology(topology));
	json_put(&stream, "module", status ? json_module(status) : NULL);
	if (!status)
		json_put(&stream, "unavailable", json_text(reason));

	for (enum memnode_tracker i = 0; status && i < NR_TRACKERS; i++) {
		json_open(&stream, trackers[i].name, '{');
		put_coverage(&stream, status, i);
		json_close(&stream, '}');
	}
	if (status)
		json_put_bandwidth_status(&stream, status->bandwidth_problem);
	json_end(&stream);
}
