// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "capture/selection.h"
#include "sources/owners.h"
#include "sources/resident.h"

static bool is_within(const struct cgroup *cgroup, uint64_t id)
{
	for (size_t depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; depth++) {
		if (cgroup->kernel_id == id)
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
	return is_within(row_owner(row)->cgroup, scope->cgroup_id) ||
	       is_within(row->origin->owner->cgroup, scope->cgroup_id);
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
