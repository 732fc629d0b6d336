/* SPDX-License-Identifier: GPL-2.0 */
/* What sysfs says of the machine. @root is where it is mounted. */
#ifndef MEMNODE_OS_SYSFS_H
#define MEMNODE_OS_SYSFS_H

#include "os/topology.h"
#include "util/atoms.h"
#include "util/error.h"

#define SYSFS_ROOT "/sys"

/*
 * In /sys/kernel/slab, a cache that cannot be merged is a directory. The
 * others are links, and those that were merged have the same target.
 */
struct slab_entry {
	const char *name; /* an atom, as is the target */
	const char *target; /* the name itself for a directory */
};

struct slab_listing {
	struct slab_entry *entries; /* by name; the caller frees them */
	size_t count;
};

/* Call topology_free() even if this fails. */
int sysfs_read_topology(const char *root, struct topology *topology,
			struct error *error);

/* Leaves @listing empty if sysfs cannot be read. */
void sysfs_list_caches(const char *root, struct slab_listing *listing,
		       struct atoms *atoms);

#endif
