// SPDX-License-Identifier: GPL-2.0
/* Creates, walks and destroys the stores, and tells the garbage collector when they fill. */

#include <linux/build_bug.h>
#include <linux/cache.h>
#include <linux/stddef.h>

#include "core/store.h"
#include "lib/budget.h"
#include "lib/params.h"

#define OVERFLOW_ROWS	1024
#define LEAST_HEADROOM	16

static_assert(MAX_NUMNODES <= 1 << (32 - MN_INDEX_BITS));
static_assert(3 * (MN_MAX_ROWS + MN_MAX_SCOPE_ROWS) + OVERFLOW_ROWS < MN_REF_FULL - 1);

DEFINE_MUTEX(mn_lock);	/* store.h says what it covers */

/* Written under the CPU hotplug lock. A store lasts until tracking stops. */
struct mn_store *mn_stores[MAX_NUMNODES] __read_mostly;

u32 mn_store_rows, mn_store_scope_rows;
static u32 dump_seq = 1;

static struct irq_work *gc_work __ro_after_init;
bool mn_gc_requested;

#define entries(type, key, copied) \
	.entry_size = sizeof(type), .key_size = sizeof_field(type, key), \
	.copy_size = sizeof_field(type, copied)

/* With the default rows, a store comes to nearly 8 MiB. */
static const struct table_plan {
	u32 entry_size, key_size, copy_size;
	u32 per_32_rows;
	u32 least;
	u32 overflow;
} plans[MN_NR_TABLES] = {
	[MN_FRAMES]	= { entries(struct mn_frame, key, key), 84, 0, 0 },
	[MN_OWNERS]	= { entries(struct mn_owner, key, key), 8, 0, 0 },
	[MN_CGROUPS]	= { entries(struct mn_cgroup, body.cgroup_id, body), 2, 16, 0 },
	[MN_USER_SITES]	= { entries(struct mn_user_site, body.key, body), 8, 0, 0 },
	[MN_CACHES]	= { entries(struct mn_cache, key, key), 1, 256, 0 },
	[MN_ORIGINS]	= { entries(struct mn_origin, key, key), 32, 0, OVERFLOW_ROWS },
	[MN_COHORTS]	= { entries(struct mn_cohort, key, key), 40, 0, OVERFLOW_ROWS },
	[MN_OUTCOMES]	= { entries(struct mn_outcome, key, key), 32, 0, OVERFLOW_ROWS },
};

static struct mn_table_shape shape_of(enum mn_table_type type)
{
	const struct table_plan *plan = &plans[type];

	return (struct mn_table_shape) {
		.entry_size = plan->entry_size,
		.key_size = plan->key_size,
		.copy_size = plan->copy_size,
		.limits = {
			[MN_POOL_COMMON] = max(mn_store_rows * plan->per_32_rows / 32, plan->least),
			[MN_POOL_SCOPED] = mn_store_scope_rows * plan->per_32_rows / 32,
			[MN_POOL_OVERFLOW] = plan->overflow,
		},
		.headroom = mn_store_rows * plan->per_32_rows / 32 / 64 + LEAST_HEADROOM,
	};
}

/* Lay the tables out behind @store, if there is one. Returns the bytes of all. */
static size_t lay_out(struct mn_store *store)
{
	size_t bytes = L1_CACHE_ALIGN(sizeof(*store));
	enum mn_table_type type;

	for (type = 0; type < MN_NR_TABLES; type++) {
		const struct mn_table_shape shape = shape_of(type);

		if (store) {
			mn_table_init(&store->tables[type], &shape, (void *)store + bytes);
			mn_store_set_gc_threshold(&store->tables[type]);
		}
		bytes += L1_CACHE_ALIGN(mn_table_bytes(&shape));
	}
	return bytes;
}

/* The store of @node, made now if it has none; NULL without memory. */
struct mn_store *mn_store_create(int node)
{
	struct mn_store *store = mn_stores[node];
	size_t bytes = lay_out(NULL);

	if (store || !mn_budget_affords(bytes))
		return store;

	store = mn_zalloc(MN_BUDGET_NODES, bytes, node);
	if (!store)
		return NULL;
	store->bytes = lay_out(store);
	store->node = node;
	/* Pairs with the acquire in mn_store_from(). */
	smp_store_release(&mn_stores[node], store);
	return store;
}

/* The first store on @node or a later one. */
struct mn_store *mn_store_from(unsigned int node)
{
	for (; node < nr_node_ids; node++) {
		/* Pairs with the release in mn_store_create(). */
		struct mn_store *store = smp_load_acquire(&mn_stores[node]);

		if (store)
			return store;
	}
	return NULL;
}

/* The next entry that is in use, or NULL. May sleep. */
void *mn_walk_next(struct mn_walk *walk)
{
	lockdep_assert_held(&mn_lock);
	for (;;) {
		void *entry;

		while (!walk->store || walk->index >= mn_table_top(walk->table)) {
			walk->store = mn_store_from(walk->store ? walk->store->node + 1 : 0);
			if (!walk->store)
				return NULL;
			walk->table = &walk->store->tables[walk->type];
			walk->index = 0;
		}
		cond_resched();
		entry = mn_table_peek(walk->table, ++walk->index);
		if (entry)
			return entry;
	}
}

/* A new hold starts with its whole quota, whatever the last one with its index used. */
void mn_stores_reset_quota(unsigned int hold)
{
	enum mn_table_type type;
	struct mn_store *store;

	lockdep_assert_held(&mn_lock);
	mn_for_each_store(store)
		for (type = 0; type < MN_NR_TABLES; type++)
			atomic_set(&store->tables[type].charged[hold], 0);
}

void mn_stores_destroy(void)
{
	struct mn_store *store;

	lockdep_assert_held(&mn_lock);
	while ((store = mn_store_from(0))) {
		mn_stores[store->node] = NULL;
		mn_free(MN_BUDGET_NODES, store, store->bytes);
	}
}

/* Before there is any store. @work is queued when a table reaches its threshold. */
void __init mn_store_register_gc(struct irq_work *work)
{
	gc_work = work;
}

/* In any context. */
void mn_store_request_gc(void)
{
	if (READ_ONCE(mn_gc_requested))
		return;
	WRITE_ONCE(mn_gc_requested, true);
	irq_work_queue(gc_work);
}

/* Request the next collection when a quarter of the room that is now free has been used. */
void mn_store_set_gc_threshold(struct mn_table *table)
{
	const u32 limit = table->shape.limits[MN_POOL_COMMON];
	const u32 used = min_t(u32, atomic_read(&table->used[MN_POOL_COMMON]), limit);

	WRITE_ONCE(table->gc_threshold, used + DIV_ROUND_UP(limit - used, 4));
}

/* Rows have been rearranged, so the dumps that are under way get NLM_F_DUMP_INTR. */
void mn_store_interrupt_dumps(void)
{
	lockdep_assert_held(&mn_lock);
	dump_seq = max(dump_seq + 1, 1U);
}

/* For netlink_callback.seq, and so never 0. */
u32 mn_store_dump_seq(void)
{
	lockdep_assert_held(&mn_lock);
	return dump_seq;
}
