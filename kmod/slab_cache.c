// SPDX-License-Identifier: GPL-2.0
/*
 * Two offsets are needed: of the name in a cache, and of the cache in a slab's
 * first page. Both are measured at load, on a cache of our own.
 */

#include <linux/mm.h>
#include <linux/uaccess.h>

#include "slab_cache.h"

#define UNKNOWN			(-1)
#define CACHE_SEARCH_WORDS	32

static const char specimen_name[] = "memnode_specimen";

static int name_word __ro_after_init = UNKNOWN;
static int cache_word __ro_after_init = UNKNOWN;

static bool __init points_to_name(const void *const *word)
{
	char text[sizeof(specimen_name)];
	const void *pointer;

	if (copy_from_kernel_nofault(&pointer, word, sizeof(pointer)) || !virt_addr_valid(pointer))
		return false;
	return !copy_from_kernel_nofault(text, pointer, sizeof(text)) &&
	       !memcmp(text, specimen_name, sizeof(text));
}

static void __init find_name(const struct kmem_cache *cache)
{
	int i;

	for (i = 0; i < CACHE_SEARCH_WORDS && name_word == UNKNOWN; i++)
		if (points_to_name((const void *const *)cache + i))
			name_word = i;
}

static void __init find_cache(struct kmem_cache *cache)
{
	void *object = kmem_cache_alloc(cache, GFP_KERNEL);
	const void *const *words;
	int i;

	if (!object)
		return;
	words = (const void *const *)virt_to_head_page(object);
	for (i = 0; i < sizeof(struct page) / sizeof(*words); i++)
		if (words[i] == cache)
			cache_word = i;
	kmem_cache_free(cache, object);
}

/* A constructor keeps the specimen from being merged with another cache. */
static void construct(void *object)
{
}

/* If this fails, caches go unnamed, and the coverage says so. */
void __init mn_slab_cache_init(void)
{
	struct kmem_cache *cache = kmem_cache_create(specimen_name, 64, 0, 0, construct);

	if (!cache)
		return;
	find_name(cache);
	find_cache(cache);
	kmem_cache_destroy(cache);
}

bool mn_slab_cache_has_names(void)
{
	return name_word != UNKNOWN && cache_word != UNKNOWN;
}

/* The cache of a live object, or NULL. */
struct kmem_cache *mn_slab_cache_of(const void *object)
{
	struct folio *folio = virt_to_folio(object);

	if (cache_word == UNKNOWN || !folio_test_slab(folio))
		return NULL;
	return ((struct kmem_cache **)folio)[cache_word];
}

/* Caches go by name alone: another may be made at the address of one that is gone. */
u32 mn_slab_cache_intern(struct mn_store *store, const struct kmem_cache *cache, u32 claim)
{
	struct mn_cache_key key;

	if (!cache || name_word == UNKNOWN)
		return 0;
	strscpy_pad(key.name, ((const char *const *)cache)[name_word], sizeof(key.name));
	return mn_intern(store, MN_CACHES, &key, claim);
}
