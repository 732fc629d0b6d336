// SPDX-License-Identifier: GPL-2.0
/*
 * Reads slab caches, although their structures are private to mm/.
 *
 * Four offsets are needed: of the name, the stride and the left red zone in a
 * cache, and of the cache in a slab's first page. They are measured at load, on
 * a cache of our own. A sample may race with the end of a slab and its cache, so
 * nothing in a cache is read in a way that could fault.
 */

#include <linux/ctype.h>
#include <linux/kfence.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "alloc/slab/slab.h"

#define UNKNOWN			(-1)
#define CACHE_SEARCH_WORDS	32
/* Over a page, or KFENCE might take the object and put it at no multiple of the stride. */
#define SPECIMEN_BYTES		(PAGE_SIZE + 328)

static const char specimen_name[] = "memnode_specimen";

const struct kmem_cache *mn_meta_cache __ro_after_init;

static int name_word __ro_after_init = UNKNOWN;
static int cache_word __ro_after_init = UNKNOWN;
static int stride_u32 __ro_after_init = UNKNOWN;
static int red_zone_u32 __ro_after_init = UNKNOWN;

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

/* 0 if it cannot be read. */
static u32 u32_of(const struct kmem_cache *cache, int index)
{
	u32 value;

	return index < 0 || get_kernel_nofault(value, (const u32 *)cache + index) ? 0 : value;
}

/* The stride precedes the object size. KASAN and slab_debug make it longer. */
static int __init find_stride(const struct kmem_cache *cache)
{
	int i;

	for (i = 0; i < 2 * CACHE_SEARCH_WORDS; i++)
		if (u32_of(cache, i + 1) == SPECIMEN_BYTES && u32_of(cache, i) > SPECIMEN_BYTES &&
		    u32_of(cache, i) < 4 * SPECIMEN_BYTES)
			return i;
	return UNKNOWN;
}

/* Before the name come the bytes in use, the alignment, the red zone and a hole. */
static int __init find_red_zone(const struct kmem_cache *cache)
{
	const int i = 2 * name_word - 2;

	if (u32_of(cache, i - 2) < SPECIMEN_BYTES || !is_power_of_2(u32_of(cache, i - 1)))
		return UNKNOWN;
	return i;
}

static void __init find_object_starts(const struct kmem_cache *cache, const void *object)
{
	const size_t offset = object - folio_address(virt_to_folio(object));
	const int stride = find_stride(cache), red_zone = find_red_zone(cache);

	if (stride == UNKNOWN || offset % u32_of(cache, stride) != u32_of(cache, red_zone))
		return;
	stride_u32 = stride;
	red_zone_u32 = red_zone;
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
	find_object_starts(cache, object);
	kmem_cache_free(cache, object);
}

/* A constructor keeps the specimen from being merged with another cache, and adds a word. */
static void specimen_ctor(void *object)
{
}

/* If this fails, caches go unnamed, and the coverage says so. */
void __init mn_slab_cache_init(void)
{
	struct kmem_cache *cache;

	cache = kmem_cache_create(specimen_name, SPECIMEN_BYTES, 0, 0, specimen_ctor);
	if (!cache)
		return;
	find_name(cache);
	find_cache(cache);
	mn_meta_cache = mn_slab_cache_of(cache);
	kmem_cache_destroy(cache);
}

const char *mn_slab_names_gap(void)
{
	return name_word != UNKNOWN && cache_word != UNKNOWN ? NULL :
	       "This kernel's caches have an unknown layout.";
}

const char *mn_slab_starts_gap(void)
{
	return stride_u32 != UNKNOWN && cache_word != UNKNOWN ? NULL :
	       "This kernel's slabs have an unknown layout, so sampled objects have no site.";
}

static struct kmem_cache *cache_of_folio(struct folio *folio)
{
	struct kmem_cache *cache;

	if (cache_word == UNKNOWN || !folio_test_slab(folio))
		return NULL;
	cache = READ_ONCE(((struct kmem_cache **)folio)[cache_word]);
	return virt_addr_valid(cache) ? cache : NULL;
}

/* The cache of a live object, or NULL. */
struct kmem_cache *mn_slab_cache_of(const void *object)
{
	return cache_of_folio(virt_to_folio(object));
}

/* Whether @page is of a slab; if so, fills in the zeroed @place for the byte at @offset. */
bool mn_slab_place_of(struct page *page, unsigned int offset, struct mn_slab_place *place)
{
	struct folio *folio = page_folio(page);
	const void *byte = page_address(page) + offset;
	u32 stride, red_zone, in_stride;

	place->cache = cache_of_folio(folio);
	if (!place->cache)
		return false;

	/* KFENCE puts an object at either end of a page of its own. */
	stride = u32_of(place->cache, stride_u32);
	if (!stride || is_kfence_address(byte))
		return true;
	red_zone = u32_of(place->cache, red_zone_u32);
	in_stride = (u32)(byte - folio_address(folio)) % stride;
	if (in_stride >= red_zone) {
		place->offset = in_stride - red_zone;
		place->object = byte - place->offset;
	}
	return true;
}

/*
 * A hardened kernel has 16 copies of each plain kmalloc cache, and one site may
 * use several. As one cache, they are again fixed by a slot's site, size and gfp.
 */
static void drop_copy_number(struct mn_cache_key *key)
{
	static const char * const prefixes[] = { "kmalloc-rnd-", "kmalloc-part-" };
	char *const size = key->name + strlen("kmalloc-");
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++) {
		const size_t length = str_has_prefix(key->name, prefixes[i]);
		const char *number = key->name + length;

		if (length && isdigit(number[0]) && isdigit(number[1]) && number[2] == '-') {
			const size_t kept = strlen(number + 3);

			memmove(size, number + 3, kept);
			memset(size + kept, 0, number + 3 - size);
			return;
		}
	}
}

/* Caches are keyed by name, since another may be created at the address of a destroyed one. */
u32 mn_slab_cache_intern(struct mn_store *store, const struct kmem_cache *cache, u32 quota)
{
	struct mn_cache_key key = {};
	const char *name;
	unsigned int i;

	if (!cache || name_word == UNKNOWN ||
	    copy_from_kernel_nofault(&name, (const char *const *)cache + name_word, sizeof(name)))
		return 0;
	for (i = 0; i < sizeof(key.name) - 1; i++)
		if (get_kernel_nofault(key.name[i], name + i) || !key.name[i])
			break;
	drop_copy_number(&key);
	return i ? mn_intern(store, MN_CACHES, &key, quota) : 0;
}
