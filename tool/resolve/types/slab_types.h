/* SPDX-License-Identifier: GPL-2.0 */
/* The struct that a slab cache holds, by the kernel's own BTF. */
#ifndef MEMNODE_RESOLVE_TYPES_SLAB_TYPES_H
#define MEMNODE_RESOLVE_TYPES_SLAB_TYPES_H

#include "model/names.h"
#include "resolve/types/result.h"

struct slab_types;

/* @sysfs is the mount point of sysfs. It and @pool must outlive the result. */
struct slab_types *slab_types_new(const char *sysfs, struct type_pool *pool);
void slab_types_free(struct slab_types *slab);
void slab_types_preload(struct slab_types *slab);

/* @module, or NULL, has the accessing code. Its BTF is searched too. */
struct type_result slab_types_find(struct slab_types *slab,
				   const struct cache *cache,
				   const char *module, uint64_t offset);

/* A struct of the kernel or of a loaded module; or NULL. */
struct type *slab_types_named(struct slab_types *slab, const char *name);

#endif
