// SPDX-License-Identifier: GPL-2.0
/* Describes a scope, and matches rows against it without reading the machine. */
#include <string.h>

#include "model/scope.h"
#include "os/cgroup.h"
#include "util/alloc.h"
#include "util/text.h"

#define MAX_IDS_DESCRIBED 4
#define CGROUP_MOUNT "/sys/fs/cgroup/"
#define SERVICE ".service"

const struct scope whole_system = { .kind = SCOPE_SYSTEM };

static char *describe_tasks(const struct scope *scope, const char *one,
			    const char *many)
{
	char *text;

	if (scope->nr_ids > MAX_IDS_DESCRIBED)
		return xformat("%zu %s", scope->nr_ids, many);

	text = xformat("%s %d", scope->nr_ids == 1 ? one : many, scope->ids[0]);
	for (size_t i = 1; i < scope->nr_ids; i++)
		xappend(&text, ", ", "%d", scope->ids[i]);
	return text;
}

char *scope_describe(const struct scope *scope, const char *command)
{
	switch (scope->kind) {
	case SCOPE_COMMAND:
		return xformat("command '%s'", command);
	case SCOPE_PROCESSES:
		return describe_tasks(scope, "process", "processes");
	case SCOPE_THREADS:
		return describe_tasks(scope, "thread", "threads");
	case SCOPE_CGROUP:
		return xformat("cgroup %s", scope->cgroup);
	default:
		return xstrcopy("the whole system");
	}
}

uint32_t scope_needs(const struct scope *scope)
{
	switch (scope->kind) {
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

static bool path_is_within(const char *path, const char *ancestor)
{
	size_t length;

	ancestor += strspn(ancestor, "/");
	path += strspn(path, "/");
	for (length = strlen(ancestor); length && ancestor[length - 1] == '/';)
		length--;
	return !length || (!strncmp(path, ancestor, length) &&
			   (!path[length] || path[length] == '/'));
}

/* A unit's cgroup may lie under any slice, and ".service" may be left out. */
static bool path_is_in_unit(const char *path, const char *unit)
{
	const size_t length = strlen(unit);

	if (strchr(unit, '/'))
		return false;
	for (; (path = strchr(path, '/')); path++) {
		const char *rest = path + 1;

		if (strncmp(rest, unit, length) != 0)
			continue;
		rest += length;
		if (starts_with(rest, SERVICE))
			rest += strlen(SERVICE);
		else if (!strchr(unit, '.'))
			continue;
		if (!*rest || *rest == '/')
			return true;
	}
	return false;
}

/* For a capture: its machine is not at hand, so only the names can tell. */
static bool path_matches_name(const char *path, const char *name)
{
	const char *id = container_id(name);
	size_t mount = starts_with(name, CGROUP_MOUNT) ? strlen(CGROUP_MOUNT) :
							 0;

	return path_is_within(path, name + mount) ||
	       path_is_in_unit(path, name) ||
	       (id && container_in_path(path, id));
}

bool scope_has_cgroup(const struct scope *scope, const struct cgroup *cgroup)
{
	const char *path = cgroup->path;

	if (!scope->cgroup_directory)
		return path && path_matches_name(path, scope->cgroup);

	for (size_t depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; depth++) {
		if (cgroup->kernel_id == scope->cgroup_id)
			return true;
		cgroup = cgroup->parent;
	}
	/* A unit that has restarted has a new id, but the same path. */
	return path && scope->cgroup_path &&
	       path_is_within(path, scope->cgroup_path);
}

static bool scope_has_owner(const struct scope *scope,
			    const struct owner *owner)
{
	struct value id = scope->kind == SCOPE_THREADS ? owner->tid :
							 owner->pid;

	if (scope->kind == SCOPE_CGROUP)
		return scope_has_cgroup(scope, owner->cgroup);
	for (size_t i = 0; id.type && i < scope->nr_ids; i++) {
		if ((uint64_t)scope->ids[i] == id.number)
			return true;
	}
	return false;
}

bool scope_includes(const struct scope *scope, const struct row *row)
{
	/* An overflow row has no owner, and may well count the scope's memory. */
	if (scope->kind == SCOPE_SYSTEM ||
	    ((row->flags & MEMNODE_ROW_F_OVERFLOW) &&
	     !row->origin->entry.described))
		return true;
	if (scope_has_owner(scope, row->origin->owner) ||
	    scope_has_owner(scope, row_owner(row)))
		return true;
	/* --live -G leaves out what the cgroup only freed. */
	return !scope->cgroup_directory &&
	       scope_has_owner(scope, row->free_owner);
}
