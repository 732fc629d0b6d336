// SPDX-License-Identifier: GPL-2.0
/* Sources that take slab objects. */
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "batch.h"

#define OBJECTS_PER_BULK_CALL 16

struct object {
	struct rcu_head rcu;
};

static DEFINE_MUTEX(cache_lock);
static struct kmem_cache *cache;
static unsigned int cache_users;

static int need_room_for_rcu(struct batch *batch)
{
	return batch->spec.size < sizeof(struct object) ? -EINVAL : 0;
}

static noinline void *exerciser_kmalloc(const struct batch *batch)
{
	return batch->node == NUMA_NO_NODE ?
		kmalloc(batch->spec.size, batch->gfp) :
		kmalloc_node(batch->spec.size, batch->gfp, batch->node);
}

static noinline void exerciser_kfree(const struct batch *batch, void *item)
{
	kfree(item);
}

static noinline void exerciser_free_bulk(struct kmem_cache *from, void **items,
					 u32 count)
{
	kmem_cache_free_bulk(from, count, items);
}

static int dispose_kmalloc(enum exerciser_disposal how, void **items, u32 count)
{
	if (how == BY_CALL_RCU)
		return -EOPNOTSUPP;
	if (how == BY_BULK_FREE) {
		exerciser_free_bulk(NULL, items, count);
		return 0;
	}
	for (u32 i = 0; i < count; i++) {
		struct object *object = items[i];

		kfree_rcu(object, rcu);
	}
	return 0;
}

const struct source kmalloc_source = {
	.open = need_room_for_rcu,
	.alloc = exerciser_kmalloc,
	.free = exerciser_kfree,
	.dispose = dispose_kmalloc,
};

static noinline void *exerciser_kstrdup(const struct batch *batch)
{
	return kstrdup(EXERCISER_NAME, batch->gfp);
}

const struct source kstrdup_source = {
	.alloc = exerciser_kstrdup,
	.free = exerciser_kfree,
};

static noinline void *exerciser_kvmalloc(const struct batch *batch)
{
	return kvmalloc(batch->spec.size, batch->gfp);
}

static noinline void exerciser_kvfree(const struct batch *batch, void *item)
{
	kvfree(item);
}

const struct source kvmalloc_source = {
	.open = need_room_for_rcu,
	.alloc = exerciser_kvmalloc,
	.free = exerciser_kvfree,
};

/* A cache with a constructor is never merged. */
static void construct(void *object)
{
}

static int get_cache(struct batch *batch)
{
	int error = need_room_for_rcu(batch);

	if (error || batch->spec.flags & ZEROED)
		return -EINVAL;
	mutex_lock(&cache_lock);
	if (!cache_users)
		cache = kmem_cache_create(batch->spec.cache[0] ? batch->spec.cache :
								 EXERCISER_NAME,
					  batch->spec.size, 0, 0, construct);
	if (cache)
		cache_users++;
	else
		error = -ENOMEM;
	mutex_unlock(&cache_lock);
	return error;
}

static void put_cache(struct batch *batch)
{
	mutex_lock(&cache_lock);
	if (!--cache_users) {
		rcu_barrier();
		kmem_cache_destroy(cache);
	}
	mutex_unlock(&cache_lock);
}

static noinline void *exerciser_cache_alloc(const struct batch *batch)
{
	return batch->node == NUMA_NO_NODE ?
		kmem_cache_alloc(cache, batch->gfp) :
		kmem_cache_alloc_node(cache, batch->gfp, batch->node);
}

static noinline u32 exerciser_bulk_objects(const struct batch *batch, void **items,
					   u32 count)
{
	count = min_t(u32, count, OBJECTS_PER_BULK_CALL);
	return kmem_cache_alloc_bulk(cache, batch->gfp, count, items) ? count : 0;
}

static noinline void exerciser_cache_free(const struct batch *batch, void *item)
{
	kmem_cache_free(cache, item);
}

static noinline void exerciser_rcu_callback(struct rcu_head *head)
{
	kmem_cache_free(cache, container_of(head, struct object, rcu));
}

static int dispose_cached(enum exerciser_disposal how, void **items, u32 count)
{
	if (how == BY_KFREE_RCU)
		return -EOPNOTSUPP;
	if (how == BY_BULK_FREE) {
		exerciser_free_bulk(cache, items, count);
		return 0;
	}
	for (u32 i = 0; i < count; i++) {
		struct object *object = items[i];

		call_rcu(&object->rcu, exerciser_rcu_callback);
	}
	return 0;
}

const struct source cache_source = {
	.open = get_cache,
	.close = put_cache,
	.alloc = exerciser_cache_alloc,
	.free = exerciser_cache_free,
	.dispose = dispose_cached,
};

const struct source bulk_cache_source = {
	.open = get_cache,
	.close = put_cache,
	.alloc_many = exerciser_bulk_objects,
	.free = exerciser_cache_free,
	.dispose = dispose_cached,
};
