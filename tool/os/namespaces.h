/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the tool sees the machine as the module does. */
#ifndef MEMNODE_OS_NAMESPACES_H
#define MEMNODE_OS_NAMESPACES_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum namespace_kind {
	NAMESPACE_USER,
	NAMESPACE_PID,
	NAMESPACE_CGROUP,
};

/* Also true if /proc cannot tell. */
bool in_initial_namespace(enum namespace_kind kind);

/* CLOCK_MONOTONIC of the initial time namespace, as in events; nanoseconds. */
uint64_t kernel_clock_now(void);

/* How long ago the wall clock showed @when; negative for the future. */
int64_t kernel_clock_age(const struct timespec *when);

#endif
