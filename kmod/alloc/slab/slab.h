/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the slab tracker share. */
#ifndef MN_SLAB_H
#define MN_SLAB_H

#include <linux/mm.h>
#include <linux/slab.h>

#include "core/count.h"
#include "core/stack/stack.h"
#include "core/store.h"
#include "lib/objects.h"

/**
 * struct mn_slab_call - one call that allocated objects
 * @ip: its return address
 * @cache: NULL for kmalloc
 * @size: for kmalloc, the bytes that it gave
 * @slack: how many of those were not asked for
 * @gfp: the request's flags
 * @named: the node that was asked for, or NUMA_NO_NODE
 * @context: in which it was made
 * @flags: enum memnode_origin_flag
 * @base: the probe's frame address, for the stack cache; NULL if @stack was taken beforehand
 * @stack: the ref of its site or stack
 * @frames_generation: when @stack was taken
 */
struct mn_slab_call {
	unsigned long ip;
	struct kmem_cache *cache;
	u32 size;
	u16 slack;
	gfp_t gfp;
	int named;
	enum memnode_context context;
	u8 flags;
	const unsigned long *base;
	u32 stack;
	u32 frames_generation;
};

u32 mn_slab_stack(struct mn_cpubuf *buf, unsigned long ip, enum memnode_context context);
void mn_slab_allocated(struct mn_cpubuf *buf, const struct mn_slab_call *call, const void *object);
void mn_slab_freed_unknown(const void *object, struct mn_cell *cell, union mn_object last);
void mn_slab_freed(struct mn_cpubuf *buf, struct mn_free_call call, const void *object);

/* Changes when a cache is created, since that may have the address of a destroyed one. */
extern u64 mn_cache_generation;

/* The cache from which caches themselves are allocated. */
extern const struct kmem_cache *mn_meta_cache;

/* For each allocation from @cache that does not take the fast path. */
static __always_inline void mn_slab_note_cache(const struct kmem_cache *cache)
{
	if (unlikely(cache == mn_meta_cache) && cache)
		WRITE_ONCE(mn_cache_generation, mn_cache_generation + BIT_ULL(52));
}

/* @type is a cache, or the size of a kmalloc, where @gfp picks among the caches of that size. */
static __always_inline struct mn_key mn_slab_key(unsigned long ip, u64 type, union mn_actor actor,
						 gfp_t gfp, u32 traits)
{
	return (struct mn_key) { {
		ip, type + READ_ONCE(mn_cache_generation), actor.word,
		(__force u32)gfp | (u64)traits << 32,
	} };
}

/* @key for a call whose return address does not tell its origin, by the refs that do. */
static __always_inline struct mn_key mn_slab_deep_key(struct mn_key key, u32 stack, u32 user_site,
						      u8 role)
{
	/* On some kernels, a call of the NAPI cache's has its own origin. */
	const union mn_actor mark = {
		.spare = MN_ALLOC_SKB_IS_POOLED && (role & MN_ROLE_SKB_POOL) ? 2 : 1
	};

	key.words[0] = (u64)user_site << 32 | stack;
	key.words[2] |= mark.word;
	return key;
}

static __always_inline union mn_object mn_slab_object(const struct mn_slot *slot, u16 slack,
						      unsigned int weight)
{
	const union mn_object its_own = { .slack = slack, .rank = weight - 1 };

	return (union mn_object) { .word = slot->object.word + its_own.word };
}

/* By node. Set up while the slab tracker runs. */
extern struct mn_objects mn_slab_tables[MAX_NUMNODES];

int mn_slab_tables_alloc(void);
void mn_slab_tables_free(void);
bool mn_slab_tables_forward(unsigned long *cursor);

/* False for NULL, for ZERO_SIZE_PTR and, on x86-64, for the kernel's image. */
static __always_inline bool mn_may_be_object(const void *pointer)
{
#ifdef CONFIG_X86_64
	return (long)pointer < (long)__START_KERNEL_map;
#else
	return !ZERO_OR_NULL_PTR(pointer);
#endif
}

/* Unlike virt_to_page(), this need not allow for the kernel's image. */
static __always_inline u32 mn_slab_home_of(const void *object)
{
	const unsigned long offset = (unsigned long)object - PAGE_OFFSET;

	return page_to_nid(IS_ENABLED(CONFIG_X86_64) ? pfn_to_page(PHYS_PFN(offset)) :
						       virt_to_page(object));
}

static __always_inline const struct mn_objects *mn_slab_table_of(const void *object)
{
	return &mn_slab_tables[mn_slab_home_of(object)];
}

/* A byte of a slab. @object is NULL if it is in a left red zone, or its start is not known. */
struct mn_slab_place {
	const struct kmem_cache *cache;
	const void *object;
	u32 offset;
};

void mn_slab_cache_init(void);
const char *mn_slab_names_gap(void);
const char *mn_slab_starts_gap(void);
struct kmem_cache *mn_slab_cache_of(const void *object);
bool mn_slab_place_of(struct page *page, unsigned int offset, struct mn_slab_place *place);
u32 mn_slab_cache_intern(struct mn_store *store, const struct kmem_cache *cache, u32 quota);

#endif
