// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "source/capture/reader.h"
#include "source/capture/selection.h"
#include "os/cgroup.h"
#include "util/alloc.h"
#include "util/parse.h"

#define CGROUP_MOUNT "/sys/fs/cgroup/"
#define SERVICE ".service"

bool time_range_parse(struct time_range *range, const char *text)
{
	char *start = xstrcopy(text), *end = strchr(start, ',');
	bool valid;

	if (end)
		*end++ = '\0';
	else
		end = start;

	*range = (struct time_range){ .has_end = *end };
	valid = (*start || *end) &&
		(!*start || parse_seconds(start, &range->start)) &&
		(!*end || (parse_seconds(end, &range->end) &&
			   range->start <= range->end));
	free(start);
	return valid;
}

/* An interval has its start but not its end, and so has a range of any length. */
bool time_range_touches(const struct time_range *range,
			const struct snapshot *interval)
{
	return interval->end > range->start &&
	       (!range->has_end || interval->start < range->end ||
		interval->start <= range->start);
}

bool time_range_ends_in(const struct time_range *range,
			const struct snapshot *interval)
{
	return range->has_end && interval->end >= range->end &&
	       interval->end > range->start;
}

static bool is_listed(const struct scope *owners, struct value id)
{
	for (size_t i = 0; id.type && i < owners->nr_ids; i++) {
		if ((uint64_t)owners->ids[i] == id.number)
			return true;
	}
	return false;
}

/* The machine is not at hand, so this goes by the names alone. */
static bool is_within(const char *path, const char *cgroup)
{
	size_t length;

	if (!strncmp(cgroup, CGROUP_MOUNT, strlen(CGROUP_MOUNT)))
		cgroup += strlen(CGROUP_MOUNT);
	cgroup += strspn(cgroup, "/");
	path += strspn(path, "/");
	for (length = strlen(cgroup); length && cgroup[length - 1] == '/';)
		length--;
	return !length || (!strncmp(path, cgroup, length) &&
			   (!path[length] || path[length] == '/'));
}

/* A unit's cgroup may lie under any slice, and ".service" may be left out. */
static bool is_in_unit(const char *path, const char *unit)
{
	const size_t length = strlen(unit);

	if (strchr(unit, '/'))
		return false;
	for (; (path = strchr(path, '/')); path++) {
		const char *rest = path + 1;

		if (strncmp(rest, unit, length) != 0)
			continue;
		rest += length;
		if (!strncmp(rest, SERVICE, strlen(SERVICE)))
			rest += strlen(SERVICE);
		else if (!strchr(unit, '.'))
			continue;
		if (!*rest || *rest == '/')
			return true;
	}
	return false;
}

static bool is_in_cgroup(const char *path, const char *name)
{
	const char *id = container_id(name);

	return path && (is_within(path, name) || is_in_unit(path, name) ||
			(id && container_in_path(path, id)));
}

int owners_check(const struct scope *owners, const struct reader *reader,
		 struct error *error)
{
	const char *id = owners->cgroup ? container_id(owners->cgroup) : NULL;
	const struct dictionary *dictionary = &reader->dictionary;
	struct strings containers = {};
	bool found = false;
	int ret = 0;

	if (!id)
		return 0;
	for (size_t i = 0; i < dictionary->kinds[RECORD_CGROUP].count; i++) {
		const struct cgroup *cgroup =
			dictionary->kinds[RECORD_CGROUP].items[i];
		const char *path = cgroup->path;
		size_t length = path ? container_in_path(path, id) : 0;

		found |= is_in_cgroup(path, owners->cgroup);
		if (length)
			strings_add_once(&containers,
					 must_exist(strndup(path, length)));
	}
	if (containers.count > 1)
		ret = container_is_ambiguous(id, &containers, error);
	else if (!found)
		ret = error_set(
			error,
			"%s has nothing of a container with the id %s; 'memnodectl report --by cgroup' lists what it has",
			reader->name, id);
	strings_free(&containers);
	return ret;
}

static bool is_owner(const struct scope *owners, const struct owner *owner)
{
	if (owners->kind == SCOPE_CGROUP)
		return is_in_cgroup(owner->cgroup->path, owners->cgroup);
	return is_listed(owners, owners->kind == SCOPE_THREADS ? owner->tid :
								 owner->pid);
}

bool owners_include(const struct scope *owners, const struct row *row)
{
	/* What overflowed has no names, and may be just what is sought. */
	if (owners->kind == SCOPE_SYSTEM ||
	    ((row->flags & MEMNODE_ROW_F_OVERFLOW) &&
	     !row->origin->entry.described))
		return true;
	return is_owner(owners, row->origin->owner) ||
	       is_owner(owners, row_owner(row)) ||
	       is_owner(owners, row->free_owner);
}

uint32_t owners_need(const struct scope *owners)
{
	switch (owners->kind) {
	case SCOPE_PROCESSES:
		return MEMNODE_KEY_PROCESS;
	case SCOPE_THREADS:
		return MEMNODE_KEY_THREAD;
	case SCOPE_CGROUP:
		return MEMNODE_KEY_CGROUP;
	default:
		return 0;
	}
}
