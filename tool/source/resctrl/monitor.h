/* SPDX-License-Identifier: GPL-2.0 */
/* Measures a scope's cache occupancy and memory bandwidth with resctrl. */
#ifndef MEMNODE_SOURCE_RESCTRL_MONITOR_H
#define MEMNODE_SOURCE_RESCTRL_MONITOR_H

#include "model/bandwidth.h"
#include "model/scope.h"

struct monitor;

/*
 * Opens the first window. It does not fail: each window says what could not
 * be measured. A command must have been forked, and @scope must last.
 */
struct monitor *monitor_open(const struct scope *scope, bool by_thread);

/* Puts the tasks back. This and the next accept NULL. */
void monitor_close(struct monitor *monitor);

/*
 * Follows arrivals and departures, if it is time to. Returns when to call it
 * again, on CLOCK_MONOTONIC in nanoseconds, or UINT64_MAX.
 */
uint64_t monitor_follow(struct monitor *monitor);

/* Closes the window into an empty @bandwidth, and opens the next. */
void monitor_next(struct monitor *monitor, struct bandwidth *bandwidth);

#endif
