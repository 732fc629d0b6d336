// SPDX-License-Identifier: GPL-2.0
#include "source/resctrl/roster.h"

static void list_named(const struct roster *roster, struct id_set *named)
{
	const struct scope *scope = roster->scope;
	struct task task;

	for (size_t i = 0; i < scope->nr_ids; i++) {
		if (task_read(scope->ids[i], &task) &&
		    task.start <= roster->since)
			id_set_add(named, scope->ids[i]);
	}
}

static void list_tasks(const struct roster *roster, const struct id_set *heirs,
		       struct id_set *threads)
{
	struct id_set processes = {};

	list_named(roster, &processes);
	if (roster->scope->no_children) {
		for (size_t i = 0; i < processes.count; i++)
			tasks_of_process(threads, processes.ids[i]);
	} else {
		tasks_of_families(threads, &processes);
		for (size_t i = 0; i < heirs->count; i++)
			id_set_add(threads, heirs->ids[i]);
	}
	id_set_free(&processes);
}

void roster_list(const struct roster *roster, const struct id_set *heirs,
		 struct id_set *threads)
{
	const struct scope *scope = roster->scope;

	if (scope->kind == SCOPE_THREADS)
		list_named(roster, threads);
	else if (scope->kind != SCOPE_CGROUP)
		list_tasks(roster, heirs, threads);
	else if (!scope_was_removed(scope))
		tasks_of_cgroup(threads, scope->cgroup_path);
}
