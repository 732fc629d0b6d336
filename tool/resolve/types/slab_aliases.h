/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a merged cache's names an allocation meant. */
#ifndef MEMNODE_RESOLVE_TYPES_SLAB_ALIASES_H
#define MEMNODE_RESOLVE_TYPES_SLAB_ALIASES_H

#include "model/snapshot.h"

/* Finds what the rows' caches are merged with. @root is where sysfs is. */
void slab_aliases_read(const char *root, const struct snapshot *snapshot,
		       struct names *names);

/* Renames each row's merged cache, if the row's site shows the name meant. */
void slab_aliases_resolve(const struct snapshot *snapshot, struct names *names);

#endif
