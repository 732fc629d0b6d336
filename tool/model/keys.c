// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "model/keys.h"
#include "util/alloc.h"

#define GETTER(name, expression)                              \
	static struct value get_##name(const struct row *row) \
	{                                                     \
		return expression;                            \
	}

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
GETTER(pid, row->origin->owner->pid)
GETTER(comm, text_value(row->origin->owner->comm))
GETTER(start_time, row->origin->owner->start_time)
GETTER(tid, row->origin->owner->tid)
GETTER(free_pid, row->free_owner->pid)
GETTER(free_comm, text_value(row->free_owner->comm))
GETTER(cgroup, text_value(row->origin->owner->cgroup->path))
GETTER(context, text_value(row->origin->context))
GETTER(free_context, text_value(row->free_context))
GETTER(order, row->origin->order)
GETTER(gfp, text_value(row->origin->gfp))
GETTER(migratetype, text_value(row->origin->migratetype))
GETTER(cache, text_value(row->origin->cache->name))
GETTER(merged_with, list_value(row->origin->cache->merged_with))

static struct value get_reason(const struct row *row)
{
	if (!row->origin->record.described)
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

static bool is_merged(const struct cache *cache)
{
	return cache->merged_with && cache->merged_with[0];
}

static char *describe_cache(const struct row *row)
{
	const struct cache *cache = row->origin->cache;

	if (!cache->name)
		return NULL;
	return xformat("%s%s", cache->name, is_merged(cache) ? "*" : "");
}

static char *cache_footnote(const struct row *row)
{
	const struct cache *cache = row->origin->cache;
	char *text;

	if (!is_merged(cache))
		return NULL;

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
			{ "site", get_site, "SITE", FIELD_NAME, describe_site },
			{ "module", .get = get_module },
		},
	}, {
		"free_site", "the kernel function that freed across nodes",
		MEMNODE_KEY_FREE_SITE, TRACK_ALL,
		.fields = {
			{ "free_site", get_free_site, "FREE SITE", FIELD_NAME, describe_free_site },
			{ "free_module", .get = get_free_module },
		},
	}, {
		"user_site", "the user code that was running",
		MEMNODE_KEY_USER_SITE, TRACK_ALL,
		.fields = {
			{ "user_site", get_user_site, "USER SITE", FIELD_NAME, describe_user_site },
			{ "user_file", get_user_file, "SOURCE", FIELD_NAME, describe_source },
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
		MEMNODE_KEY_FREE_STACK, TRACK_ALL,
		.fields = { { "free_stack", get_free_stack, "FREE STACK", .style = FIELD_LINES } },
	}, {
		"process", "the process that allocated",
		MEMNODE_KEY_PROCESS, TRACK_ALL,
		.fields = {
			{ "pid", get_pid, "PID", .style = FIELD_NUMBER },
			{ "comm", get_comm, "COMM", .style = FIELD_NAME },
			{ "start_time", .get = get_start_time },
		},
	}, {
		"thread", "the thread that allocated",
		MEMNODE_KEY_THREAD, TRACK_ALL,
		.fields = { { "tid", get_tid, "TID", .style = FIELD_NUMBER } },
	}, {
		"free_process", "the process that freed across nodes",
		MEMNODE_KEY_FREE_PROCESS, TRACK_ALL,
		.fields = {
			{ "free_pid", get_free_pid, "FREE PID", .style = FIELD_NUMBER },
			{ "free_comm", get_free_comm, "FREE COMM", .style = FIELD_NAME },
		},
	}, {
		"cgroup", "the cgroup of the task that allocated",
		MEMNODE_KEY_CGROUP, TRACK_ALL,
		.fields = { { "cgroup", get_cgroup, .heading = "CGROUP" } },
	}, {
		"context", "task, softirq, hardirq or nmi, when allocated",
		0, TRACK_ALL,
		.fields = { { "context", get_context, .heading = "CONTEXT" } },
	}, {
		"free_context", "the same, when freed across nodes",
		0, TRACK_ALL,
		.fields = { { "free_context", get_free_context, .heading = "FREE CONTEXT" } },
	}, {
		"order", "the order of a page allocation",
		MEMNODE_KEY_ORDER, TRACK_PAGES,
		.fields = { { "order", get_order, "ORDER", .style = FIELD_NUMBER } },
	}, {
		"gfp", "the gfp flags",
		MEMNODE_KEY_GFP, TRACK_ALL,
		.fields = { { "gfp", get_gfp, .heading = "GFP" } },
	}, {
		"migratetype", "the migrate type of a page allocation",
		MEMNODE_KEY_MIGRATETYPE, TRACK_PAGES,
		.fields = { { "migratetype", get_migratetype, .heading = "MIGRATETYPE" } },
	}, {
		"cache", "the slab cache",
		0, TRACK_SLAB,
		.fields = {
			{ "cache", get_cache, "CACHE", FIELD_NAME, describe_cache },
			{ "merged_with", .get = get_merged_with },
		},
		.footnote = cache_footnote,
	}, {
		"reason", "why an allocation is remote",
		MEMNODE_KEY_REASON, TRACK_ALL,
		.fields = { { "reason", get_reason, .heading = "REASON" } },
	},
	{},
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(all_keys) - 1 <= MAX_KEYS, "raise MAX_KEYS");
