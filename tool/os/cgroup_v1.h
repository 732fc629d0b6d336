/* SPDX-License-Identifier: GPL-2.0 */
/* The module sees only cgroup v2. Finds out whether that misses the workloads. */
#ifndef MEMNODE_OS_CGROUP_V1_H
#define MEMNODE_OS_CGROUP_V1_H

#include "model/names.h"
#include "util/error.h"

/* Says so, with the remedy, if it does. Otherwise NULL. */
const char *cgroup_v1_problem(void);

/* If @cgroup is the root, and it does, gives it that problem in place of a path. */
void cgroup_v1_check_root(struct cgroup *cgroup);

/* Replaces @error, if cgroup v1 is why there is no v2 cgroup called @name. */
void cgroup_v1_explain(const char *name, struct error *error);

#endif
