// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "source/capture/selection.h"
#include "source/module/owners.h"
#include "source/module/resident.h"

static bool has_path(const struct cgroup *cgroup, const char *path)
{
	size_t end = strlen(path);

	for (; cgroup->parent && cgroup->name; cgroup = cgroup->parent) {
		size_t length = strlen(cgroup->name);

		if (length >= end || path[end - length - 1] != '/' ||
		    memcmp(path + end - length, cgroup->name, length) != 0)
			return false;
		end -= length + 1;
	}
	return !end && !cgroup->parent;
}

/* A unit's cgroups before and after a restart have one path. */
static bool is_within(const struct cgroup *cgroup, const struct scope *scope)
{
	for (size_t depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; depth++) {
		if (cgroup->kernel_id == scope->cgroup_id ||
		    (scope->from_root && has_path(cgroup, scope->from_root)))
			return true;
		cgroup = cgroup->parent;
	}
	return false;
}

/* For processes, @scope lists the descendants too. */
static bool includes(const struct scope *scope, const struct row *row)
{
	if (scope->kind != SCOPE_CGROUP ||
	    (row->flags & MEMNODE_ROW_F_OVERFLOW))
		return owners_include(scope, row);
	return is_within(row_owner(row)->cgroup, scope) ||
	       is_within(row->origin->owner->cgroup, scope);
}

void owners_filter(const struct scope *scope, struct snapshot *snapshot)
{
	struct scope members = *scope;
	size_t kept = 0;

	if (scope->kind == SCOPE_PROCESSES)
		members.ids = resident_processes(scope, &members.nr_ids);

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		if (includes(&members, row))
			snapshot->rows[kept++] = *row;
	}
	snapshot->nr_rows = kept;
	if (members.ids != scope->ids)
		free(members.ids);
}
