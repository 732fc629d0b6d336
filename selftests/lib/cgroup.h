/* SPDX-License-Identifier: GPL-2.0 */
/* Control groups, named by their path from the cgroup2 root, which is "". */
#ifndef SELFTESTS_CGROUP_H
#define SELFTESTS_CGROUP_H

#include <stdbool.h>
#include <stdint.h>

bool cgroup2_mounted(void);
/* Returns its id. It may exist already. */
uint64_t cgroup_create(const char *name);
/* Moves the calling process. */
void cgroup_enter(const char *name);
/* Moves the caller to the root first. */
void cgroup_remove(const char *name);

/* Confines the calling process's memory to one node, and lets it go again. */
void cpuset_enter(int node);
void cpuset_leave(void);

#endif
