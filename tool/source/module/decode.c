// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "resolve/symbols/function_name.h"
#include "source/module/attrs.h"
#include "source/module/decode.h"
#include "util/alloc.h"

/* The function that a symbol such as "f.isra.0.cold" was made from. */
static const char *names_function(struct names *names, const char *symbol)
{
	const char *function;
	char *name;

	if (!symbol || !symbol[0])
		return NULL;

	name = function_name_from_symbol(symbol);
	function = atom_text(&names->atoms, name);
	free(name);
	return function;
}

static const enum mnl_attr_data_type types[] = {
	[MEMNODE_A_TRACKERS] = MNL_TYPE_U32,
	[MEMNODE_A_KEYS] = MNL_TYPE_U32,
	[MEMNODE_A_PID] = MNL_TYPE_U32,
	[MEMNODE_A_TID] = MNL_TYPE_U32,
	[MEMNODE_A_VERSION] = MNL_TYPE_NUL_STRING,
	[MEMNODE_A_PAGE_SIZE] = MNL_TYPE_U32,
	[MEMNODE_A_HOLDS] = MNL_TYPE_U32,
	[MEMNODE_A_MAX_HOLDS] = MNL_TYPE_U32,
	[MEMNODE_A_TABLE_ROWS] = MNL_TYPE_U32,
	[MEMNODE_A_SCOPE_ROWS] = MNL_TYPE_U32,
	[MEMNODE_A_RECORD_BYTES] = MNL_TYPE_U64,
	[MEMNODE_A_OBJECT_BYTES] = MNL_TYPE_U64,
	[MEMNODE_A_NODE_BYTES] = MNL_TYPE_U64,
	[MEMNODE_A_CPU_BYTES] = MNL_TYPE_U64,
	[MEMNODE_A_OTHER_BYTES] = MNL_TYPE_U64,
	[MEMNODE_A_COVERAGE] = MNL_TYPE_U32,
	[MEMNODE_A_DETAIL] = MNL_TYPE_NUL_STRING,
	[MEMNODE_A_TIME] = MNL_TYPE_U64,
	[MEMNODE_A_MARK] = MNL_TYPE_U64,
	[MEMNODE_A_ID] = MNL_TYPE_U64,
	[MEMNODE_A_KIND] = MNL_TYPE_U32,
	[MEMNODE_A_TRACKER] = MNL_TYPE_U32,
	[MEMNODE_A_FLAGS] = MNL_TYPE_U32,
	[MEMNODE_A_HOME] = MNL_TYPE_U32,
	[MEMNODE_A_ALLOC_NODE] = MNL_TYPE_U32,
	[MEMNODE_A_FREE_NODE] = MNL_TYPE_U32,
	[MEMNODE_A_TO_NODE] = MNL_TYPE_U32,
	[MEMNODE_A_COUNT] = MNL_TYPE_U64,
	[MEMNODE_A_BYTES] = MNL_TYPE_U64,
	[MEMNODE_A_BYTES_REQUESTED] = MNL_TYPE_U64,
	[MEMNODE_A_ORIGIN] = MNL_TYPE_U64,
	[MEMNODE_A_FRAME] = MNL_TYPE_U64,
	[MEMNODE_A_OWNER] = MNL_TYPE_U64,
	[MEMNODE_A_USER_SITE] = MNL_TYPE_U64,
	[MEMNODE_A_CGROUP] = MNL_TYPE_U64,
	[MEMNODE_A_CACHE] = MNL_TYPE_U64,
	[MEMNODE_A_PARENT] = MNL_TYPE_U64,
	[MEMNODE_A_CONTEXT] = MNL_TYPE_U32,
	[MEMNODE_A_REASON] = MNL_TYPE_U32,
	[MEMNODE_A_ORDER] = MNL_TYPE_U32,
	[MEMNODE_A_GFP] = MNL_TYPE_NUL_STRING,
	[MEMNODE_A_MIGRATETYPE] = MNL_TYPE_NUL_STRING,
	[MEMNODE_A_NAME] = MNL_TYPE_NUL_STRING,
	[MEMNODE_A_MODULE] = MNL_TYPE_NUL_STRING,
	[MEMNODE_A_OFFSET] = MNL_TYPE_U32,
	[MEMNODE_A_ADDRESS] = MNL_TYPE_U64,
	[MEMNODE_A_STAMP] = MNL_TYPE_U32,
	[MEMNODE_A_ANON] = MNL_TYPE_U32,
	[MEMNODE_A_COPY_OF] = MNL_TYPE_U64,
	[MEMNODE_A_ACCESS_ROWS] = MNL_TYPE_U32,
	[MEMNODE_A_ACCESS_BYTES] = MNL_TYPE_U64,
	[MEMNODE_A_SOURCES] = MNL_TYPE_U32,
	[MEMNODE_A_CPU_NODE] = MNL_TYPE_U32,
	[MEMNODE_A_PERIOD] = MNL_TYPE_U64,
	[MEMNODE_A_PFN] = MNL_TYPE_U64,
	[MEMNODE_A_OP] = MNL_TYPE_U32,
	[MEMNODE_A_SIZE] = MNL_TYPE_U32,
	[MEMNODE_A_DATA_SRC] = MNL_TYPE_U64,
	[MEMNODE_A_LATENCY] = MNL_TYPE_U64,
	[MEMNODE_A_DEVICE] = MNL_TYPE_U64,
	[MEMNODE_A_INODE] = MNL_TYPE_U64,
	[MEMNODE_A_GENERATION] = MNL_TYPE_U32,
	[MEMNODE_A_CGROUP_ID] = MNL_TYPE_U64,
	[MEMNODE_A_SOURCE] = MNL_TYPE_U32,
	[MEMNODE_A_FREQUENCY] = MNL_TYPE_U32,
	[MEMNODE_A_SCOPED] = MNL_TYPE_FLAG,
	[MEMNODE_A_MOVE_CAUSE] = MNL_TYPE_U32,
	[MEMNODE_A_FIRST_TIME] = MNL_TYPE_U64,
	[MEMNODE_A_LAST_TIME] = MNL_TYPE_U64,
};

static const struct attr_policy policy = { types, ARRAY_SIZE(types) };

_Static_assert(MEMNODE_A_MAX < MAX_ATTR_TYPES, "raise MAX_ATTR_TYPES");

/* By the names that the protocol's manual uses. */
#define HAS(name) attrs_has(attrs, MEMNODE_A_##name)
#define U64(name) attrs_number(attrs, MEMNODE_A_##name)
#define U32(name) ((uint32_t)U64(name))
#define STRING(name) attrs_string(attrs, MEMNODE_A_##name)
#define OPTIONAL(name) optional_number(attrs, MEMNODE_A_##name)
#define ATOM(name) atom_text(&decoder->names->atoms, STRING(name))

static struct value optional_number(const struct attrs *attrs, uint16_t type)
{
	if (!attrs_has(attrs, type))
		return (struct value){};
	return number_value(attrs_number(attrs, type));
}

static const char *optional_context(const struct attrs *attrs)
{
	return HAS(CONTEXT) ? context_name(U32(CONTEXT)) : NULL;
}

static bool decode_path(const struct attrs *attrs, void *data)
{
	struct decoder *decoder = data;
	struct coverage *coverage = decoder->command == MEMNODE_CMD_WINDOW ?
					    &decoder->snapshot->coverage :
					    &decoder->status->coverage;

	if (!HAS(TRACKER) || !HAS(NAME) || !HAS(COVERAGE))
		return false;
	if (U32(TRACKER) >= NR_TRACKERS)
		return true;

	*array_push(coverage->paths, coverage->nr_paths) = (struct path){
		.tracker = U32(TRACKER),
		.coverage = U32(COVERAGE),
		.name = ATOM(NAME),
		.detail = ATOM(DETAIL),
	};
	return true;
}

static bool decode_standing(const struct attrs *attrs, void *data)
{
	*(struct standing *)data = (struct standing){
		.present = true,
		.scoped = HAS(SCOPED),
		.trackers = U32(TRACKERS) & TRACK_ALL,
		.keys = U32(KEYS),
		.since = U64(TIME),
		.source = U32(SOURCE),
		.frequency = U32(FREQUENCY),
	};
	return HAS(TRACKERS) && HAS(TIME) && U32(SOURCE) < NR_SOURCES;
}

static bool decode_status(struct decoder *decoder, const struct attrs *attrs)
{
	struct status *status = decoder->status;

	if (!HAS(VERSION) || !HAS(TRACKERS) || !HAS(KEYS))
		return false;

	status->version = ATOM(VERSION);
	status->trackers = U32(TRACKERS);
	status->keys = U32(KEYS);
	status->page_size = OPTIONAL(PAGE_SIZE);
	status->holds = OPTIONAL(HOLDS);
	status->max_holds = OPTIONAL(MAX_HOLDS);
	status->rows = OPTIONAL(TABLE_ROWS);
	status->scope_rows = OPTIONAL(SCOPE_ROWS);
	status->memory_bytes[MEMORY_RECORDS] = OPTIONAL(RECORD_BYTES);
	status->memory_bytes[MEMORY_OBJECTS] = OPTIONAL(OBJECT_BYTES);
	status->memory_bytes[MEMORY_NODES] = OPTIONAL(NODE_BYTES);
	status->memory_bytes[MEMORY_CPUS] = OPTIONAL(CPU_BYTES);
	status->memory_bytes[MEMORY_OTHER] = OPTIONAL(OTHER_BYTES);
	status->memory_bytes[MEMORY_ACCESS] = OPTIONAL(ACCESS_BYTES);
	status->access_rows = OPTIONAL(ACCESS_ROWS);
	status->built_sources = U32(SOURCES);
	return attrs_each_nest(attrs, MEMNODE_A_PATH, decode_path, decoder) &&
	       attrs_each_nest(attrs, MEMNODE_A_STANDING_HOLD, decode_standing,
			       &status->standing);
}

static bool decode_missed(const struct attrs *attrs, void *data)
{
	struct decoder *decoder = data;
	struct snapshot *snapshot = decoder->snapshot;

	if (!HAS(TRACKER) || !HAS(NAME) || !HAS(COUNT))
		return false;
	if (U32(TRACKER) < NR_TRACKERS)
		*array_push(snapshot->missed, snapshot->nr_missed) =
			(struct missed){ U32(TRACKER), ATOM(NAME), U64(COUNT) };
	return true;
}

static bool decode_window(struct decoder *decoder, const struct attrs *attrs)
{
	if (!HAS(TIME) || !HAS(MARK))
		return false;

	decoder->snapshot->end = U64(TIME);
	decoder->mark = U64(MARK);
	return attrs_each_nest(attrs, MEMNODE_A_MISSED, decode_missed,
			       decoder) &&
	       attrs_each_nest(attrs, MEMNODE_A_PATH, decode_path, decoder);
}

static bool decode_node(const struct attrs *attrs, uint16_t type, int *node)
{
	if (!attrs_has(attrs, type) || attrs_number(attrs, type) >= MAX_NODES)
		return false;
	*node = (int)attrs_number(attrs, type);
	return true;
}

static bool decode_nodes(const struct attrs *attrs, struct row *row)
{
	bool is_move = row->kind == MEMNODE_ROW_MOVE;

	row->alloc_node = NO_NODE;
	row->free_node = NO_NODE;
	row->to_node = NO_NODE;

	if (is_move && !decode_node(attrs, MEMNODE_A_TO_NODE, &row->to_node))
		return false;
	if (row->kind == MEMNODE_ROW_FREE &&
	    !decode_node(attrs, MEMNODE_A_FREE_NODE, &row->free_node))
		return false;
	if ((!is_move || HAS(ALLOC_NODE)) &&
	    !decode_node(attrs, MEMNODE_A_ALLOC_NODE, &row->alloc_node))
		return false;
	return decode_node(attrs, MEMNODE_A_HOME, &row->home);
}

static void decode_move(struct names *names, const struct attrs *attrs,
			struct row *row)
{
	row->move_cause = U32(MOVE_CAUSE) < NR_MOVE_CAUSES ? U32(MOVE_CAUSE) :
							     MEMNODE_MOVE_OTHER;
	if (U64(OWNER))
		row->mapper = names_owner(names, U64(OWNER));
}

static bool decode_row(struct decoder *decoder, const struct attrs *attrs)
{
	struct snapshot *snapshot = decoder->snapshot;
	struct names *names = decoder->names;
	struct row row = {
		.amount = { U64(COUNT), U64(BYTES), U64(BYTES_REQUESTED) },
		.kind = U32(KIND),
		.tracker = U32(TRACKER),
		.flags = U32(FLAGS),
	};
	bool crossed;

	if (!HAS(KIND) || !HAS(TRACKER))
		return false;
	if (U32(KIND) > MEMNODE_ROW_MOVE || U32(TRACKER) > MEMNODE_TRACKER_SLAB)
		return true;
	if (!HAS(COUNT) || !HAS(BYTES) || !decode_nodes(attrs, &row))
		return false;
	if (row.kind != MEMNODE_ROW_LIVE) {
		row.id = U64(ID);
		if (!row.id)
			return false;
	}

	crossed = row_is_cross_node(&row);
	row.origin = names_origin(names, U64(ORIGIN));
	row.free_frame = names_frame(names, crossed ? U64(FRAME) : 0);
	row.free_owner = names_owner(names, crossed ? U64(OWNER) : 0);
	row.free_context = crossed ? optional_context(attrs) : NULL;
	row.first_time = crossed ? U64(FIRST_TIME) : 0;
	row.last_time = crossed ? U64(LAST_TIME) : 0;
	if (row.kind == MEMNODE_ROW_MOVE)
		decode_move(names, attrs, &row);
	*array_push(snapshot->rows, snapshot->nr_rows) = row;
	return true;
}

static bool decode_sample(struct decoder *decoder, const struct attrs *attrs)
{
	decoder->source_flags = U32(FLAGS);
	decoder->access_rows = U32(ACCESS_ROWS);
	return HAS(ACCESS_ROWS);
}

static struct access *last_access(const struct decoder *decoder)
{
	return &decoder->batch->items[decoder->batch->count - 1];
}

static bool decode_code(const struct attrs *attrs, void *data)
{
	struct decoder *decoder = data;
	struct access *access = last_access(decoder);
	struct code code = { .offset = U32(OFFSET), .in_kernel = true };
	char *dso;

	access->instruction = OPTIONAL(ADDRESS);
	if (HAS(ADDRESS))
		return true;

	dso = xformat("[%s]", HAS(MODULE) ? STRING(MODULE) : "kernel");
	code.dso = atom_text(&decoder->names->atoms, dso);
	code.function = names_function(decoder->names, STRING(NAME));
	code.symbol = ATOM(NAME);
	code.module = ATOM(MODULE);
	access->code = names_code(decoder->names, &code);
	free(dso);
	return true;
}

static bool decode_datum(const struct attrs *attrs, void *data)
{
	struct decoder *decoder = data;

	last_access(decoder)->datum = (struct datum){ ATOM(NAME), ATOM(MODULE),
						      OPTIONAL(OFFSET) };
	return true;
}

static void decode_place(struct decoder *decoder, const struct attrs *attrs,
			 struct access *access)
{
	access->page_offset = OPTIONAL(OFFSET);
	access->anon = U32(ANON);
	access->copy_of = U64(COPY_OF);
	if (HAS(PFN))
		access->pfn = hex_value(U64(PFN));
	if (HAS(ADDRESS))
		access->address = hex_value(U64(ADDRESS));
	if (HAS(DEVICE) && HAS(INODE))
		access->page_file = (struct file_id){
			names_device(decoder->names, U64(DEVICE) >> 32,
				     U32(DEVICE)),
			U64(INODE),
			OPTIONAL(GENERATION),
		};
}

static bool decode_access(struct decoder *decoder, const struct attrs *attrs)
{
	struct access_batch *batch = decoder->batch;
	struct access access = access_blank(decoder->names);
	bool lost = U32(FLAGS) & MEMNODE_ACCESS_F_ADDRESS_LOST;

	if (!HAS(COUNT) ||
	    !decode_node(attrs, MEMNODE_A_CPU_NODE, &access.cpu_node) ||
	    (!lost && !decode_node(attrs, MEMNODE_A_HOME, &access.home)) ||
	    (HAS(ALLOC_NODE) &&
	     !decode_node(attrs, MEMNODE_A_ALLOC_NODE, &access.alloc_node)))
		return false;
	if (!U64(COUNT))
		return true;

	access.count = U64(COUNT);
	access.period = U64(PERIOD);
	access.latency = U64(LATENCY);
	access.first_time = U64(FIRST_TIME);
	access.last_time = U64(LAST_TIME);
	access.flags = U32(FLAGS);
	access.op = U32(OP);
	access.size = OPTIONAL(SIZE);
	access.data_src = OPTIONAL(DATA_SRC);
	access.owner = names_owner(decoder->names, U64(OWNER));
	access.origin = names_origin(decoder->names, U64(ORIGIN));
	access.cache = names_cache(decoder->names, U64(CACHE));
	access.pid = (pid_t)U32(PID);
	access.time = U64(TIME);
	decode_place(decoder, attrs, &access);

	*array_push(batch->items, batch->count) = access;
	return attrs_each_nest(attrs, MEMNODE_A_CODE, decode_code, decoder) &&
	       attrs_each_nest(attrs, MEMNODE_A_DATUM, decode_datum, decoder);
}

/* A record never changes, though dumps may overlap and repeat it. */
static bool first_description(struct entry *entry)
{
	bool first = !entry->described;

	entry->described = true;
	return first;
}

static bool decode_origin(struct decoder *decoder, const struct attrs *attrs)
{
	struct names *names = decoder->names;
	struct origin *origin = names_origin(names, U64(ID));

	if (!first_description(&origin->entry))
		return true;

	origin->flags = U32(FLAGS);
	origin->reason = U32(REASON) < NR_REASONS ? U32(REASON) :
						    MEMNODE_REASON_UNKNOWN;
	origin->order = OPTIONAL(ORDER);
	origin->context = optional_context(attrs);
	origin->gfp = ATOM(GFP);
	origin->migratetype = ATOM(MIGRATETYPE);
	origin->frame = names_frame(names, U64(FRAME));
	origin->owner = names_owner(names, U64(OWNER));
	origin->user_site = names_user_site(names, U64(USER_SITE));
	origin->cache = names_cache(names, U64(CACHE));
	return true;
}

static bool decode_frame(struct decoder *decoder, const struct attrs *attrs)
{
	struct frame *frame = names_frame(decoder->names, U64(ID));

	if (!first_description(&frame->entry))
		return true;

	frame->flags = U32(FLAGS);
	frame->function = names_function(decoder->names, STRING(NAME));
	frame->module = ATOM(MODULE);
	if (U64(PARENT))
		frame->parent = names_frame(decoder->names, U64(PARENT));
	return true;
}

static bool decode_owner(struct decoder *decoder, const struct attrs *attrs)
{
	struct owner *owner = names_owner(decoder->names, U64(ID));

	if (!first_description(&owner->entry))
		return true;

	owner->flags = U32(FLAGS);
	owner->pid = OPTIONAL(PID);
	owner->tid = OPTIONAL(TID);
	owner->comm = atom_text(&decoder->names->owner_atoms, STRING(NAME));
	owner->cgroup = names_cgroup(decoder->names, U64(CGROUP));
	if (HAS(TIME))
		owner->start_time = time_value(U64(TIME));
	return true;
}

static bool decode_caller(const struct attrs *attrs, void *data)
{
	struct user_sample *sample = data;

	if (!HAS(ADDRESS) || !HAS(OFFSET))
		return false;
	if (sample->nr_callers < ARRAY_SIZE(sample->callers))
		sample->callers[sample->nr_callers++] = (struct user_caller){
			U64(ADDRESS), U32(OFFSET), U32(STAMP)
		};
	return true;
}

static bool decode_user_site(struct decoder *decoder, const struct attrs *attrs)
{
	struct user_site *site = names_user_site(decoder->names, U64(ID));

	if (!HAS(PID) || !HAS(TIME) || !HAS(ADDRESS))
		return false;
	if (!first_description(&site->entry))
		return true;

	site->sample.pid = (pid_t)U32(PID);
	site->sample.time = U64(TIME);
	site->sample.running_at = U64(LAST_TIME);
	site->sample.address = U64(ADDRESS);
	site->sample.stamp = U32(STAMP);
	return attrs_each_nest(attrs, MEMNODE_A_CALLER, decode_caller,
			       &site->sample);
}

static bool decode_cgroup(struct decoder *decoder, const struct attrs *attrs)
{
	struct cgroup *cgroup = names_cgroup(decoder->names, U64(ID));

	if (!first_description(&cgroup->entry))
		return true;

	cgroup->name = atom_text(&decoder->names->owner_atoms, STRING(NAME));
	cgroup->kernel_id = U64(CGROUP_ID);
	if (U64(PARENT))
		cgroup->parent = names_cgroup(decoder->names, U64(PARENT));
	return true;
}

static bool decode_cache(struct decoder *decoder, const struct attrs *attrs)
{
	struct cache *cache = names_cache(decoder->names, U64(ID));

	if (first_description(&cache->entry))
		cache->name = ATOM(NAME);
	return true;
}

static const struct {
	bool (*decode)(struct decoder *decoder, const struct attrs *attrs);
	bool needs_id;
} replies[MEMNODE_CMD_MAX + 1] = {
	[MEMNODE_CMD_STATUS_GET] = { decode_status, false },
	[MEMNODE_CMD_WINDOW] = { decode_window, false },
	[MEMNODE_CMD_ROW_GET] = { decode_row, false },
	[MEMNODE_CMD_ORIGIN_GET] = { decode_origin, true },
	[MEMNODE_CMD_FRAME_GET] = { decode_frame, true },
	[MEMNODE_CMD_OWNER_GET] = { decode_owner, true },
	[MEMNODE_CMD_USER_SITE_GET] = { decode_user_site, true },
	[MEMNODE_CMD_CGROUP_GET] = { decode_cgroup, true },
	[MEMNODE_CMD_CACHE_GET] = { decode_cache, true },
	[MEMNODE_CMD_SAMPLE] = { decode_sample, false },
	[MEMNODE_CMD_ACCESS_GET] = { decode_access, false },
};

bool decode_reply(const void *attributes, size_t size, void *data)
{
	struct decoder *decoder = data;
	struct attrs attrs;

	if (!replies[decoder->command].decode)
		return true;
	if (!attrs_parse(&attrs, &policy, attributes, size))
		return false;
	if (replies[decoder->command].needs_id &&
	    !attrs_number(&attrs, MEMNODE_A_ID))
		return false;
	return replies[decoder->command].decode(decoder, &attrs);
}
