// SPDX-License-Identifier: GPL-2.0
/* The answer of "where", as JSON. */
#include <sys/sysmacros.h>

#include "output/json/json.h"
#include "output/json/stream.h"
#include "util/alloc.h"

static void set_size(struct json_object *object, uint64_t pages,
		     uint64_t page_size)
{
	json_set(object, "count", json_number(pages));
	json_set(object, "bytes", json_number(pages * page_size));
}

static struct json_object *with_spread(struct json_object *object,
				       const struct spread *spread,
				       struct value swapped, uint64_t page_size)
{
	struct json_object *nodes = json_new_array();

	for (size_t i = 0; i < spread->count; i++) {
		struct json_object *node = json_new_object();

		json_set(node, "home", json_node(spread->shares[i].node));
		set_size(node, spread->shares[i].amount, page_size);
		json_push(nodes, node);
	}
	set_size(object, spread_total(spread), page_size);
	json_set(object, "nodes", nodes);
	json_set(object, "swapped_bytes",
		 json_known(swapped.number * page_size, swapped.type));
	return object;
}

static void set_file(struct json_object *row, const struct inode_id *file)
{
	json_set(row, "dev",
		 file ? json_taking(xformat("%u:%u", major(file->device),
					    minor(file->device))) :
			NULL);
	json_set(row, "inode", file ? json_number(file->inode) : NULL);
	json_set(row, "generation",
		 file ? json_number(file->generation) : NULL);
}

static struct json_object *json_holding(const struct holding *holding,
					uint64_t page_size)
{
	struct json_object *row = json_new_object();

	json_set(row, "kind", json_text(holding_kind_name(holding->kind)));
	json_set(row, "pid", json_known((uint64_t)holding->pid, holding->pid));
	json_set(row, "comm", json_text(holding->comm));
	json_set(row, "start",
		 holding->end ? json_value(hex_value(holding->start)) : NULL);
	json_set(row, "end",
		 holding->end ? json_value(hex_value(holding->end)) : NULL);
	json_set(row, "mapping", json_text(holding->path));
	json_set(row, "name", json_text(holding->name));
	set_file(row, holding->kind == HOLDING_FILE ? &holding->file : NULL);
	return with_spread(row, &holding->spread, holding->swapped, page_size);
}

static struct json_object *json_page(const struct page_place *place)
{
	static const char *const states[] = {
		[PAGE_PRESENT] = "present",
		[PAGE_ABSENT] = "absent",
		[PAGE_SWAPPED] = "swapped",
		[PAGE_NO_HOME] = "no_home",
	};
	struct json_object *page;

	if (place->state == PAGE_NOT_ASKED)
		return NULL;
	page = json_new_object();
	json_set(page, "address", json_value(hex_value(place->address)));
	json_set(page, "state", json_text(states[place->state]));
	json_set(page, "home", json_node(place->home));
	return page;
}

void json_where(FILE *file, const struct residency *residency)
{
	struct spread total = residency_total(residency);
	uint64_t page_size = residency->page_size;
	struct json_stream stream;

	json_begin(&stream, file);
	json_put(&stream, "target", json_text(residency->target));
	json_put(&stream, "page_size", json_number(page_size));
	json_put(&stream, "page", json_page(&residency->page));
	json_open(&stream, "rows", '[');
	for (size_t i = 0; i < residency->nr_holdings; i++)
		json_put(&stream, NULL,
			 json_holding(&residency->holdings[i], page_size));
	json_close(&stream, ']');
	json_put(&stream, "total",
		 with_spread(json_new_object(), &total,
			     residency_swapped(residency), page_size));
	json_put_strings(&stream, "warnings", &residency->warnings);
	json_end(&stream);
	spread_free(&total);
}
