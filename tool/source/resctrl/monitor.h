/* SPDX-License-Identifier: GPL-2.0 */
/* resctrl as a source: a scope's cache occupancy and memory bandwidth. */
#ifndef MEMNODE_SOURCE_RESCTRL_MONITOR_H
#define MEMNODE_SOURCE_RESCTRL_MONITOR_H

#include "model/scope.h"
#include "source/source.h"

/*
 * Begins the first interval. It does not fail: each window says what could not
 * be measured. The rows are ranked for @query, or left as read if that is NULL.
 * A command must have been forked, and both pointers must outlive the source.
 * Closing it moves the tasks back.
 */
struct source *monitor_open(const struct scope *scope, bool by_thread,
			    const struct query *query);

#endif
