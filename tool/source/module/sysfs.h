/* SPDX-License-Identifier: GPL-2.0 */
/* What sysfs says of the machine. @root is where it is mounted. */
#ifndef MEMNODE_SOURCE_MODULE_SYSFS_H
#define MEMNODE_SOURCE_MODULE_SYSFS_H

#include "model/snapshot.h"
#include "util/error.h"

#define SYSFS_ROOT "/sys"

/* Call topology_free() even if this fails. */
int sysfs_read_topology(const char *root, struct topology *topology,
			struct error *error);

/* Finds out what the caches of the rows are merged with, if not yet known. */
void sysfs_resolve_caches(const char *root, const struct snapshot *snapshot,
			  struct names *names);

#endif
