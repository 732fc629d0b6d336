/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups that are gone, although the module has not yet folded their rows. */
#ifndef MEMNODE_SOURCE_MODULE_REMOVED_CGROUPS_H
#define MEMNODE_SOURCE_MODULE_REMOVED_CGROUPS_H

#include "model/snapshot.h"
#include "util/error.h"

/*
 * Sets MEMNODE_OWNER_F_CGROUP_GONE for the rows whose cgroup's path does not
 * exist now. @names are the snapshot's.
 */
int mark_removed_cgroups(const struct snapshot *snapshot, struct names *names,
			 struct error *error);

#endif
