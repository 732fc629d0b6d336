// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "model/access_fields.h"
#include "model/keys.h"
#include "util/alloc.h"

#define GETTER(name, expression)                              \
	static struct value get_##name(const struct row *row) \
	{                                                     \
		return expression;                            \
	}

/* An access has an origin too, but only to say who allocated. */
#define ALLOC_GETTER(name, expression) \
	GETTER(name, row->access ? (struct value){} : (expression))

/* The module cannot tell these from 0 where they were not collected. */
#define REQUEST_GETTER(name, key, expression)                                \
	ALLOC_GETTER(name, row_uncollected(row) & (key) ? (struct value){} : \
							  (expression))

static const struct user_location *user_code(const struct row *row)
{
	return &row->origin->user_site->location;
}

GETTER(site, text_value(row->origin->frame->site))
GETTER(module, text_value(row->origin->frame->site_module))
GETTER(stack, list_value(row->origin->frame->stack))
GETTER(free_site, text_value(row->free_frame->site))
GETTER(free_module, text_value(row->free_frame->site_module))
GETTER(free_stack, list_value(row->free_frame->stack))
GETTER(user_site, text_value(user_code(row)->function))
GETTER(user_file, text_value(user_code(row)->file))
GETTER(user_dso, text_value(user_code(row)->dso))
GETTER(user_via, text_value(user_code(row)->via))
GETTER(user_problem, text_value(user_code(row)->problem))
GETTER(pid, row_owner(row)->pid)
GETTER(comm, text_value(row_owner(row)->comm))
GETTER(start_time, row_owner(row)->start_time)
GETTER(tid, row_owner(row)->tid)
GETTER(free_pid, row->free_owner->pid)
GETTER(free_comm, text_value(row->free_owner->comm))
GETTER(cgroup, text_value(row_owner(row)->cgroup->path))
GETTER(cgroup_problem, text_value(row_owner(row)->cgroup->problem))
ALLOC_GETTER(context, text_value(row->origin->context))
GETTER(free_context, text_value(row->free_context))
REQUEST_GETTER(order, MEMNODE_KEY_ORDER, row->origin->order)
REQUEST_GETTER(gfp, MEMNODE_KEY_GFP, text_value(row->origin->gfp))
REQUEST_GETTER(migratetype, MEMNODE_KEY_MIGRATETYPE,
	       text_value(row->origin->migratetype))
GETTER(cache, text_value(row_cache(row)->name))
GETTER(merged_with, list_value(row_cache(row)->merged_with))
GETTER(move_cause, text_value(move_cause_name(row->move_cause)))
GETTER(merged_as, text_value(row_cache(row)->merged_as))
GETTER(symbol_problem, text_value(access_code_problem(row)))
GETTER(mapping_problem, text_value(access_mapping_problem(row)))

static struct value get_reason(const struct row *row)
{
	if (row->access || !row->origin->record.described)
		return (struct value){};
	return text_value(reason_name(row_reason(row)));
}

static struct value get_user_line(const struct row *row)
{
	unsigned int line = user_code(row)->line;

	return line ? number_value(line) : (struct value){};
}

/* Only where there is no name, or each instruction would get its own row. */
static struct value get_user_offset(const struct row *row)
{
	const struct user_location *code = user_code(row);

	if (code->function || !code->dso)
		return (struct value){};
	return number_value(code->dso_offset);
}

static char *describe_frame(const struct frame *frame)
{
	char *text = frame->site ? xstrcopy(frame->site) : NULL;

	if (frame->site_module)
		xappend(&text, " ", "[%s]", frame->site_module);
	return text;
}

static char *describe_site(const struct row *row)
{
	return describe_frame(row->origin->frame);
}

static char *describe_free_site(const struct row *row)
{
	return describe_frame(row->free_frame);
}

static char *describe_user_site(const struct row *row)
{
	const struct user_location *code = user_code(row);
	char *text = NULL;

	if (code->function)
		text = xstrcopy(code->function);
	else if (code->dso)
		text = xformat("%s+%#" PRIx64, basename(code->dso),
			       code->dso_offset);
	if (code->via)
		xappend(&text, " ", "via %s", code->via);
	return text;
}

static char *describe_source(const struct row *row)
{
	const struct user_location *code = user_code(row);

	if (code->file)
		return xformat("%s:%u", basename(code->file), code->line);
	return code->function && code->dso ? xstrcopy(basename(code->dso)) :
					     NULL;
}

static const char *user_problem(const struct row *row)
{
	return user_code(row)->problem;
}

static const char *cgroup_problem(const struct row *row)
{
	return row_owner(row)->cgroup->problem;
}

static char *describe_cgroup(const struct row *row)
{
	const struct cgroup *cgroup = row_owner(row)->cgroup;

	if (cgroup->problem)
		return xstrcopy("[cgroup v1]");
	return cgroup->path ? xstrcopy(cgroup->path) : NULL;
}

static bool is_merged(const struct cache *cache)
{
	return cache->merged_with && cache->merged_with[0];
}

static char *describe_cache(const struct row *row)
{
	const struct cache *cache = row_cache(row);

	if (!cache->name)
		return NULL;
	return xformat("%s%s", cache_heading(cache),
		       is_merged(cache) ? "*" : "");
}

static char *cache_footnote(const struct row *row)
{
	const struct cache *cache = row_cache(row);
	char *text;

	if (!is_merged(cache))
		return NULL;

	if (cache->merged_as)
		text = xformat("* %s is one cache for %s, %s", cache->merged_as,
			       cache->name, cache->merged_with[0]);
	else
		text = xformat("* %s is merged with %s", cache->name,
			       cache->merged_with[0]);
	for (size_t i = 1; cache->merged_with[i]; i++)
		xappend(&text, ", ", "%s", cache->merged_with[i]);
	return text;
}

/* clang-format off */
const struct key all_keys[] = {
	{
		"site", "the kernel function that allocated",
		MEMNODE_KEY_SITE, TRACK_ALL,
		.fields = {
			{ "site", get_site, "SITE", FIELD_NAME, .describe = describe_site },
			{ "module", .get = get_module },
		},
	}, {
		"free_site", "the kernel function that freed across nodes",
		MEMNODE_KEY_FREE_SITE, TRACK_ALLOC,
		.fields = {
			{ "free_site", get_free_site, "FREE SITE", FIELD_NAME, .describe = describe_free_site },
			{ "free_module", .get = get_free_module },
		},
	}, {
		"user_site", "the user code that was running",
		MEMNODE_KEY_USER_SITE, TRACK_ALL,
		.fields = {
			{ "user_site", get_user_site, "USER SITE", FIELD_NAME, .describe = describe_user_site },
			{ "user_file", get_user_file, "SOURCE", FIELD_NAME, .describe = describe_source },
			{ "user_line", .get = get_user_line },
			{ "user_dso", .get = get_user_dso },
			{ "user_offset", .get = get_user_offset },
			{ "user_via", .get = get_user_via },
			{ "user_problem", .get = get_user_problem },
		},
		.problem = user_problem,
	}, {
		"stack", "the kernel stack that allocated",
		MEMNODE_KEY_STACK, TRACK_ALL,
		.fields = { { "stack", get_stack, "STACK", .style = FIELD_LINES } },
	}, {
		"free_stack", "the kernel stack that freed across nodes",
		MEMNODE_KEY_FREE_STACK, TRACK_ALLOC,
		.fields = { { "free_stack", get_free_stack, "FREE STACK", .style = FIELD_LINES } },
	}, {
		"process", "the process that allocated, or accessed",
		MEMNODE_KEY_PROCESS, TRACK_ALL,
		.fields = {
			{ "pid", get_pid, "PID", .style = FIELD_NUMBER },
			{ "comm", get_comm, "COMM", .style = FIELD_NAME },
			{ "start_time", .get = get_start_time },
		},
	}, {
		"thread", "the thread that allocated, or accessed",
		MEMNODE_KEY_THREAD, TRACK_ALL,
		.fields = { { "tid", get_tid, "TID", .style = FIELD_NUMBER } },
	}, {
		"free_process", "the process that freed across nodes",
		MEMNODE_KEY_FREE_PROCESS, TRACK_ALLOC,
		.fields = {
			{ "free_pid", get_free_pid, "FREE PID", .style = FIELD_NUMBER },
			{ "free_comm", get_free_comm, "FREE COMM", .style = FIELD_NAME },
		},
	}, {
		"cgroup", "the cgroup of that task",
		MEMNODE_KEY_CGROUP, TRACK_ALL,
		.fields = {
			{ "cgroup", get_cgroup, "CGROUP", FIELD_WHOLE, .describe = describe_cgroup },
			{ "cgroup_problem", .get = get_cgroup_problem, .rare = true },
		},
		.problem = cgroup_problem,
	}, {
		"context", "task, softirq, hardirq or nmi, when allocated",
		0, TRACK_ALLOC,
		.fields = { { "context", get_context, .heading = "CONTEXT" } },
	}, {
		"free_context", "the same, when freed across nodes",
		0, TRACK_ALLOC,
		.fields = { { "free_context", get_free_context, .heading = "FREE CONTEXT" } },
	}, {
		"order", "the order of a page allocation",
		MEMNODE_KEY_ORDER, TRACK_PAGES,
		.fields = { { "order", get_order, "ORDER", .style = FIELD_NUMBER } },
	}, {
		"gfp", "the gfp flags",
		MEMNODE_KEY_GFP, TRACK_ALLOC,
		.fields = { { "gfp", get_gfp, .heading = "GFP" } },
	}, {
		"migratetype", "the migrate type of a page allocation",
		MEMNODE_KEY_MIGRATETYPE, TRACK_PAGES,
		.fields = { { "migratetype", get_migratetype, .heading = "MIGRATETYPE" } },
	}, {
		"cache", "the slab cache",
		MEMNODE_KEY_CACHE, TRACK_SLAB | TRACK_ACCESS,
		.fields = {
			{ "cache", get_cache, "CACHE", FIELD_NAME, .describe = describe_cache },
			{ "merged_with", .get = get_merged_with },
			{ "merged_as", .get = get_merged_as, .rare = true },
		},
		.footnote = cache_footnote,
	}, {
		"reason", "why an allocation is remote",
		MEMNODE_KEY_REASON, TRACK_ALLOC,
		.fields = { { "reason", get_reason, .heading = "REASON" } },
	}, {
		"move_cause", "why pages moved, also within a node",
		MEMNODE_KEY_MOVE_CAUSE, TRACK_PAGES,
		.fields = { { "move_cause", get_move_cause, .heading = "CAUSE" } },
	}, {
		"symbol", "the function that made an access",
		MEMNODE_KEY_CODE, TRACK_ACCESS,
		.fields = {
			{ "symbol", access_symbol, "SYMBOL", FIELD_NAME, .describe = access_describe_symbol },
			{ "symbol_dso", .get = access_dso },
			{ "symbol_offset", .get = access_code_offset },
			{ "symbol_problem", .get = get_symbol_problem },
		},
		.problem = access_code_problem,
	}, {
		"dso", "the program, library or module that made it",
		MEMNODE_KEY_CODE, TRACK_ACCESS,
		.fields = { { "dso", access_dso, "DSO", .style = FIELD_NAME } },
	}, {
		"page", "the page that was accessed",
		MEMNODE_KEY_PAGE, TRACK_ACCESS,
		.fields = {
			{ "pfn", access_pfn, "PFN", .style = FIELD_NUMBER },
			{ "address", access_page_address, "ADDRESS", .style = FIELD_NUMBER },
		},
		.problem = access_pfn_problem,
	}, {
		"line", "the cache line that was accessed",
		MEMNODE_KEY_LINE, TRACK_ACCESS,
		.fields = {
			{ "pfn", access_pfn, "PFN", .style = FIELD_NUMBER },
			{ "page_offset", access_line_offset, "OFFSET", .style = FIELD_NUMBER },
			{ "address", access_line_address, "ADDRESS", .style = FIELD_NUMBER },
		},
		.problem = access_pfn_problem,
	}, {
		"mapping", "the file or region that was accessed",
		MEMNODE_KEY_MAPPING, TRACK_ACCESS,
		.fields = {
			{ "mapping", access_mapping, "MAPPING", .style = FIELD_NAME },
			{ "dev", access_device, "ID", FIELD_WHOLE, .describe = access_describe_file },
			{ "inode", .get = access_inode },
			{ "generation", .get = access_generation },
			{ "mapping_problem", .get = get_mapping_problem },
		},
		.problem = access_mapping_problem,
	}, {
		"type", "the data type that was accessed",
		TYPE_KEYS, TRACK_ACCESS,
		.fields = {
			{ "type", typing_type, "TYPE", FIELD_NAME, .describe = typing_describe_type },
			{ "type_cause", .get = typing_cause },
		},
	}, {
		"field", "the member of that type",
		TYPE_KEYS, TRACK_ACCESS,
		.fields = {
			{ "offset", typing_offset, "OFFSET", .style = FIELD_NUMBER },
			{ "field", typing_field, "FIELD", FIELD_NAME, .describe = typing_describe_field },
			{ "variable", .get = typing_variable },
		},
	}, {
		"op", "load, store or both",
		MEMNODE_KEY_OP, TRACK_ACCESS,
		.fields = { { "op", access_op, .heading = "OP" } },
	}, {
		"size", "the bytes in an access",
		MEMNODE_KEY_OP, TRACK_ACCESS,
		.fields = { { "size", access_size, "SIZE", .style = FIELD_NUMBER } },
	}, {
		"level", "the cache level that served an access",
		MEMNODE_KEY_DATA_SRC, TRACK_ACCESS,
		.fields = { { "level", access_level, .heading = "LEVEL" } },
	}, {
		"memory", "the kind of memory that served it",
		MEMNODE_KEY_DATA_SRC, TRACK_ACCESS,
		.fields = { { "memory", access_memory, .heading = "MEMORY" } },
	}, {
		"snoop", "what other caches answered",
		MEMNODE_KEY_DATA_SRC, TRACK_ACCESS,
		.fields = { { "snoop", access_snoop, .heading = "SNOOP" } },
	}, {
		"dtlb", "how its address was translated",
		MEMNODE_KEY_DATA_SRC, TRACK_ACCESS,
		.fields = { { "dtlb", access_dtlb, .heading = "DTLB" } },
	},
	{},
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(all_keys) - 1 <= MAX_KEYS, "raise MAX_KEYS");
