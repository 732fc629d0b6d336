/* SPDX-License-Identifier: GPL-2.0 */
/* Slab caches that are not named after their struct. */
#ifndef MEMNODE_RESOLVE_TYPES_SLAB_NAMES_H
#define MEMNODE_RESOLVE_TYPES_SLAB_NAMES_H

struct slab_name {
	const char *cache;
	const char *tag;
	const char *module; /* where the struct is, unless it is built in */
};

/* NULL if @cache is not one of them. */
const struct slab_name *slab_name_find(const char *cache);

#endif
