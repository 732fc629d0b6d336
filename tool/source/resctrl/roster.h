/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that are in a scope now, for what takes them one by one. */
#ifndef MEMNODE_SOURCE_RESCTRL_ROSTER_H
#define MEMNODE_SOURCE_RESCTRL_ROSTER_H

#include "model/scope.h"
#include "os/proc.h"

struct roster {
	const struct scope *scope;
	uint64_t since; /* by task_clock(); a younger task has a reused id */
};

static inline struct roster roster_of(const struct scope *scope)
{
	return (struct roster){ scope, task_clock() };
}

/*
 * Adds them to @threads. @heirs are members, and tasks born to members: where
 * descendants count, they stay in even if their parents are gone.
 */
void roster_list(const struct roster *roster, const struct id_set *heirs,
		 struct id_set *threads);

#endif
