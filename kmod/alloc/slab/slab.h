/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the slab tracker share. */
#ifndef MN_SLAB_H
#define MN_SLAB_H

#include <linux/slab.h>

#include "core/count.h"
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
 * @stack: the ref of its site or stack, if @has_stack
 * @frames_generation: when @stack was taken
 * @has_stack: the stack was taken beforehand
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
	u32 stack;
	u32 frames_generation;
	bool has_stack;
};

u32 mn_slab_stack(struct mn_cpubuf *buf, unsigned long ip, enum memnode_context context);
void mn_slab_allocated(struct mn_cpubuf *buf, const struct mn_slab_call *call, const void *object);
void mn_slab_freed(struct mn_cpubuf *buf, struct mn_free_call call, const void *object);

/* Changes when a cache is created, since that may have the address of a destroyed one. */
extern u64 mn_cache_generation;

/* @type is a cache, or the size of a kmalloc, where @gfp picks among the caches of that size. */
static __always_inline struct mn_key mn_slab_key(unsigned long ip, u64 type, union mn_actor actor,
						 gfp_t gfp, u32 traits)
{
	return (struct mn_key) { {
		ip, type + READ_ONCE(mn_cache_generation), actor.word,
		(__force u32)gfp | (u64)traits << 32,
	} };
}

static __always_inline union mn_object mn_slab_object(const struct mn_slot *slot, u16 slack)
{
	const union mn_object its_own = { .slack = slack };

	return (union mn_object) { .word = slot->object.word | its_own.word };
}

/* Set up while the slab tracker runs. */
extern struct mn_objects mn_slab_objects;

int mn_slab_objects_alloc(void);
void mn_slab_objects_free(void);
bool mn_slab_objects_forward(void);

/* A byte of a slab. @object is NULL if it is in a left red zone, or its start is not known. */
struct mn_slab_place {
	const struct kmem_cache *cache;
	const void *object;
	u32 offset;
};

/* The cache from which caches themselves are allocated. */
extern const struct kmem_cache *mn_meta_cache;

void mn_slab_cache_init(void);
const char *mn_slab_names_gap(void);
const char *mn_slab_starts_gap(void);
struct kmem_cache *mn_slab_cache_of(const void *object);
bool mn_slab_place_of(struct page *page, unsigned int offset, struct mn_slab_place *place);
u32 mn_slab_cache_intern(struct mn_store *store, const struct kmem_cache *cache, u32 quota);

#endif
