// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source/resctrl/monitor_groups.h"
#include "util/alloc.h"

struct watched *watched_find(const struct monitor *monitor,
			     const char *directory)
{
	for (size_t i = 0; i < monitor->nr_groups; i++) {
		if (!strcmp(monitor->groups[i].directory, directory))
			return &monitor->groups[i];
	}
	return NULL;
}

struct watched *watched_add(struct monitor *monitor, const char *directory)
{
	struct watched *group = array_push(monitor->groups, monitor->nr_groups);

	group->directory = xstrcopy(directory);
	group->control = resctrl_control_of(directory);
	meter_start(&group->meter, directory, monitor_is_scoped(monitor),
		    &monitor->caches);
	return group;
}

void watched_free(struct watched *group)
{
	meter_free(&group->meter);
	strings_free(&group->parts);
	free(group->directory);
	free(group->control);
}

/* A thread may have run another program, or renamed itself. */
static void refresh_name(struct thread_name *thread)
{
	struct task task;

	if (thread->tid && task_read(thread->tid, &task) &&
	    task.name.pid == thread->pid)
		*thread = task.name;
}

void watched_read(struct monitor *monitor, struct watched *group)
{
	refresh_name(&group->thread);
	meter_read(&group->meter, group->directory, &group->thread,
		   &monitor->caches, &monitor->window);
	monitor->window.nr_ids += monitor_is_scoped(monitor);
}

/* What it has counted stays in the window. */
static void retire(struct monitor *monitor, struct watched *group)
{
	watched_read(monitor, group);
	if (monitor_is_scoped(monitor))
		lease_remove_group(&monitor->lease, group->directory);
	watched_free(group);
	*group = monitor->groups[--monitor->nr_groups];
}

void watched_retire_removed(struct monitor *monitor)
{
	for (size_t i = monitor->nr_groups; i--;) {
		if (access(monitor->groups[i].directory, F_OK))
			retire(monitor, &monitor->groups[i]);
	}
}

void watched_retire_departed(struct monitor *monitor,
			     const struct id_set *wanted)
{
	for (size_t i = monitor->nr_groups; i--;) {
		struct watched *group = &monitor->groups[i];
		pid_t tid = group->thread.tid;

		refresh_name(&group->thread);
		if (tid && !id_set_has(wanted, tid))
			retire(monitor, group);
	}
}
