/* SPDX-License-Identifier: GPL-2.0 */
/* Slab caches by name, although their structures are private to mm/. */
#ifndef MN_SLAB_CACHE_H
#define MN_SLAB_CACHE_H

#include <linux/slab.h>

#include "store.h"

/* A byte of a slab. @object is NULL if it is in a left red zone, or its start is not known. */
struct mn_slab_place {
	const struct kmem_cache *cache;
	const void *object;
	u32 offset;
};

extern const struct kmem_cache *mn_meta_cache;

void mn_slab_cache_init(void);
bool mn_slab_cache_has_names(void);
bool mn_slab_cache_has_starts(void);
struct kmem_cache *mn_slab_cache_of(const void *object);
bool mn_slab_place_of(struct page *page, unsigned int offset, struct mn_slab_place *place);
u32 mn_slab_cache_intern(struct mn_store *store, const struct kmem_cache *cache, u32 quota);

/* Whether @cache is the one that caches themselves come from. */
static inline bool mn_slab_cache_is_meta(const struct kmem_cache *cache)
{
	return cache && cache == mn_meta_cache;
}

#endif
