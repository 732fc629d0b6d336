/* SPDX-License-Identifier: GPL-2.0 */
/* Slab caches by name, although their structures are private to mm/. */
#ifndef MN_SLAB_CACHE_H
#define MN_SLAB_CACHE_H

#include <linux/slab.h>

#include "store.h"

void mn_slab_cache_init(void);
bool mn_slab_cache_has_names(void);
struct kmem_cache *mn_slab_cache_of(const void *object);
u32 mn_slab_cache_intern(struct mn_store *store, const struct kmem_cache *cache, u32 claim);

#endif
