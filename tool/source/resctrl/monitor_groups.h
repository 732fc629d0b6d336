/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a monitor: the resctrl groups that it reads. */
#ifndef MEMNODE_SOURCE_RESCTRL_MONITOR_GROUPS_H
#define MEMNODE_SOURCE_RESCTRL_MONITOR_GROUPS_H

#include "source/resctrl/monitor.h"
#include "source/resctrl/resctrl_lease.h"
#include "source/resctrl/resctrl_meter.h"
#include "source/resctrl/roster.h"

struct watched {
	char *directory;
	char *control;
	struct thread_name thread; /* blank if the group is shared */
	struct meter meter;
	struct strings parts; /* of a control group: its monitor groups */
};

struct monitor {
	struct roster roster;
	bool by_thread;
	struct error failure; /* why nothing can be measured, ever */
	struct cache_map caches;
	struct lease lease;
	struct watched *groups;
	size_t nr_groups;
	uint64_t next_scan;

	/* Of the window. */
	uint64_t start;
	struct bandwidth window; /* the rows of groups that have been removed */
	bool had_members;
	struct id_set omitted[NR_OMISSIONS];
	struct error reasons[NR_OMISSIONS];
};

static inline bool monitor_is_scoped(const struct monitor *monitor)
{
	return monitor->roster.scope->kind != SCOPE_SYSTEM;
}

struct watched *watched_find(const struct monitor *monitor,
			     const char *directory);
struct watched *watched_add(struct monitor *monitor, const char *directory);
void watched_free(struct watched *group);
void watched_read(struct monitor *monitor, struct watched *group);
void watched_retire_removed(struct monitor *monitor);
void watched_retire_departed(struct monitor *monitor,
			     const struct id_set *wanted);

/* Moves the scope's tasks into its groups, and those that have left it back. */
void monitor_seat_tasks(struct monitor *monitor);

#endif
