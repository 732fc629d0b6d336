// SPDX-License-Identifier: GPL-2.0
/*
 * The slab tracker. Its events are many and cheap, so a slot is found by what
 * the tracepoint gives, and names are looked up only when a slot is opened.
 */

#include <linux/mm.h>

#include <trace/events/kmem.h>

#include "compat.h"
#include "reason.h"
#include "slab.h"
#include "slab_cache.h"
#include "slab_records.h"
#include "stack.h"
#include "tracepoint.h"
#include "tracker.h"
#include "user_site.h"

#define SLAB MEMNODE_TRACKER_SLAB

/* With these keys a call's arguments do not tell all about it. */
#define DEEP_KEYS (MEMNODE_KEY_STACK | MEMNODE_KEY_USER_SITE)

/* What a slot goes by, beside the call and the actor. */
struct traits {
	u16 home;
	u8 reason;
	u8 flags;
};

/* Steps when a cache is made, which may be at the address of one that is gone. */
static u64 cache_generation __read_mostly;

#define CACHE_GENERATION_STEP BIT_ULL(52)

/*
 * @site is a return address, or the refs of a stack and a user site. @type is a
 * cache, or the size of a kmalloc, where @gfp picks among the caches of that size.
 */
static __always_inline struct mn_key slot_key(u64 site, u64 type, union mn_actor actor, gfp_t gfp,
					      struct traits traits)
{
	return (struct mn_key) { {
		site, type + READ_ONCE(cache_generation), actor.word,
		(__force u32)gfp | (u64)traits.flags << 32 | (u64)traits.reason << 40 |
		(u64)traits.home << 48,
	} };
}

/* The site of a call that returns to @ip; its whole stack if that is wanted or needed. */
u32 mn_slab_stack(struct mn_lane *lane, unsigned long ip, enum memnode_context context)
{
	const u32 claim = mn_claim(lane, mn_actor(lane, context).audience);
	const u32 keys = lane->config.keys[SLAB];

	if (!(keys & (MEMNODE_KEY_SITE | MEMNODE_KEY_STACK)))
		return 0;
	if (!(keys & MEMNODE_KEY_STACK) && !mn_code_is_allocator(lane, ip))
		return mn_stack_of_site(lane, ip, claim);
	return mn_stack_capture(lane, ip, context, MN_STACK_FRAMES, claim).ref;
}

static __always_inline u8 predecessor_flag(const struct mn_lane *lane, union mn_object old)
{
	return old.record && mn_ref_node(old.record) != lane->node ?
	       MEMNODE_ORIGIN_F_FOREIGN_PREDECESSOR : 0;
}

static struct traits traits_of(const struct mn_lane *lane, const struct mn_slab_call *call,
			       const void *object, union mn_object old)
{
	const struct mn_placement placement = {
		.local = lane->node,
		.home = page_to_nid(virt_to_page(object)),
		.gfp = call->gfp,
		.in_task = call->context == MEMNODE_CONTEXT_TASK,
	};
	struct traits traits = { placement.home, 0, call->flags | predecessor_flag(lane, old) };

	if (placement.home != placement.local && (lane->config.keys[SLAB] & MEMNODE_KEY_REASON))
		traits.reason = mn_slab_reason(&placement, call->named);
	return traits;
}

/* All of an origin but its stack and user site. */
static struct mn_origin_key origin_of(struct mn_lane *lane, const struct mn_slab_call *call,
				      struct traits traits, const void *object)
{
	const union mn_actor actor = lane->actors[call->context];
	const u32 keys = lane->config.keys[SLAB];

	return (struct mn_origin_key) {
		.owner = keys & MN_OWNER_KEYS ? actor.owner : 0,
		.cache = mn_slab_cache_intern(lane->store, call->cache ?: mn_slab_cache_of(object),
					      mn_claim(lane, actor.audience)),
		.gfp = keys & MEMNODE_KEY_GFP ? call->gfp : 0,
		.size = call->cache ? kmem_cache_size(call->cache) : call->size,
		.audience = actor.audience & lane->config.holds[SLAB],
		.home = traits.home,
		.tracker = SLAB,
		.context = call->context,
		.reason = traits.reason,
		.flags = traits.flags,
	};
}

static bool site_tells_all(struct mn_lane *lane, const struct mn_slab_call *call)
{
	const u32 keys = lane->config.keys[SLAB];

	return !call->has_stack && !(keys & DEEP_KEYS) &&
	       !((keys & MEMNODE_KEY_SITE) && mn_code_is_allocator(lane, call->ip));
}

/* The slot that goes by the call's return address or, if that does not tell all, by its stack. */
static struct mn_slot *slot_for_alloc(struct mn_lane *lane, const struct mn_slab_call *call,
				      struct traits traits, const void *object)
{
	const union mn_actor actor = lane->actors[call->context];
	struct mn_key key = slot_key(call->ip, (unsigned long)call->cache ?: call->size, actor,
				     call->gfp, traits);
	struct mn_origin_key origin;
	u32 stack, user_site = 0;
	struct mn_slot *slot;

	slot = call->has_stack ? NULL : mn_slot_find(lane, MN_SLOTS_SLAB_ALLOC, key, 4);
	if (slot)
		return slot;
	stack = call->has_stack ? mn_stack_if_kept(call->stack, call->frames_generation) :
				  mn_slab_stack(lane, call->ip, call->context);
	if (!site_tells_all(lane, call)) {
		if ((lane->config.keys[SLAB] & MEMNODE_KEY_USER_SITE) &&
		    call->context == MEMNODE_CONTEXT_TASK)
			user_site = mn_user_site_intern(lane, mn_claim(lane, actor.audience));
		key.words[0] = (u64)user_site << 32 | stack;
		key.words[2] |= ((union mn_actor) { .spare = 1 }).word;
		slot = mn_slot_find(lane, MN_SLOTS_SLAB_ALLOC, key, 4);
		if (slot)
			return slot;
	}

	origin = origin_of(lane, call, traits, object);
	origin.stack = stack;
	origin.user_site = user_site;
	slot = mn_slot_take(lane, MN_SLOTS_SLAB_ALLOC, key, 4);
	mn_slot_open_alloc(lane, slot, &origin);
	return slot;
}

static void store_object(struct mn_lane *lane, struct mn_cell *cell, union mn_object old,
			 unsigned long address, union mn_object new)
{
	/* An object that is still live here was freed by a way that no probe sees. */
	if (old.rank) {
		old = mn_objects_remove(&mn_slab_records, address);
		if (old.rank)
			mn_count_overwritten(old.record, mn_object_weight(old),
					     mn_object_weight(old) * old.slack);
		cell = mn_objects_find(&mn_slab_records, address, &old);
	}
	if (!new.record)
		return;

	if (cell && mn_cell_seize(cell, old)) {
		mn_cell_fill(cell, address, new);
	} else if (!mn_objects_insert(&mn_slab_records, address, new, &lane->random)) {
		mn_object_reweighed(new, -1);
		mn_miss(SLAB, MN_NO_ROW, 1);
	}
}

static __always_inline union mn_object object_for(const struct mn_lane *lane,
						  const struct mn_slot *slot, union mn_actor actor,
						  u16 slack)
{
	return (union mn_object) {
		.record = slot->record,
		.slack = slack,
		.rank = mn_claim(lane, actor.audience) ? MN_RANK_SCOPED + 1 : 1,
	};
}

void mn_slab_allocated(struct mn_lane *lane, const struct mn_slab_call *call, const void *object)
{
	const union mn_actor actor = mn_actor(lane, call->context);
	struct mn_slot *slot;
	union mn_object old;
	struct mn_cell *cell;

	cell = mn_objects_find(&mn_slab_records, (unsigned long)object, &old);
	slot = slot_for_alloc(lane, call, traits_of(lane, call, object, old), object);
	slot->count++;
	slot->slack += call->slack;
	store_object(lane, cell, old, (unsigned long)object,
		     object_for(lane, slot, actor, call->slack));

	/* This also outdates the slot just opened, so the next new cache gets here too. */
	if (mn_slab_cache_is_meta(call->cache))
		WRITE_ONCE(cache_generation, cache_generation + CACHE_GENERATION_STEP);
}

/*
 * The common case of mn_slab_allocated(): a task, local memory, a slot that is
 * open and a cell that is the first. Returns false, having done nothing, in any other.
 */
static __always_inline bool allocated_plainly(struct mn_lane *lane, unsigned long ip, u64 type,
					      gfp_t gfp, u16 slack, const void *object)
{
	struct mn_cell *cell = mn_objects_first(&mn_slab_records, (unsigned long)object);
	const union mn_object old = mn_cell_read(cell);
	struct traits traits = { lane->node };
	struct mn_slot *slot;
	union mn_actor actor;

	if (unlikely(!in_task() || old.rank || page_to_nid(virt_to_page(object)) != lane->node ||
		     (old.word && READ_ONCE(cell->address) != (unsigned long)object)))
		return false;

	actor = mn_actor(lane, MEMNODE_CONTEXT_TASK);
	traits.flags = predecessor_flag(lane, old);
	slot = mn_slot_find(lane, MN_SLOTS_SLAB_ALLOC, slot_key(ip, type, actor, gfp, traits), 4);
	if (unlikely(!slot || !slot->record || !mn_cell_seize(cell, old)))
		return false;

	mn_cell_fill(cell, (unsigned long)object, object_for(lane, slot, actor, slack));
	slot->count++;
	slot->slack += slack;
	return true;
}

static noinline void kmalloc_allocated(struct mn_lane *lane, unsigned long ip, const void *object,
				       u32 size, u16 slack, gfp_t gfp, int node)
{
	const struct mn_slab_call call = {
		.ip = ip, .size = size, .slack = slack, .gfp = gfp, .named = node,
		.context = mn_context(),
	};

	mn_slab_allocated(lane, &call, object);
}

/* A large kmalloc is pages, and counts there. */
static void probe_kmalloc(void *data, unsigned long ip, const void *object, size_t requested,
			  size_t size, gfp_t gfp, int node)
{
	const u16 slack = min_t(size_t, size - requested, U16_MAX);
	struct mn_lane *lane;
	unsigned long flags;

	if (unlikely(ZERO_OR_NULL_PTR(object) || requested > KMALLOC_MAX_CACHE_SIZE))
		return;
	lane = mn_lane_enter(&flags, SLAB, 1);
	if (unlikely(!lane))
		return;
	if (!allocated_plainly(lane, ip, size, gfp, slack, object))
		kmalloc_allocated(lane, ip, object, size, slack, gfp, node);
	mn_lane_exit(lane, flags);
}

static noinline void cache_allocated(struct mn_lane *lane, unsigned long ip, const void *object,
				     struct kmem_cache *cache, gfp_t gfp, int node)
{
	const struct mn_slab_call call = {
		.ip = ip, .cache = cache, .gfp = gfp, .named = node, .context = mn_context(),
	};

	mn_slab_allocated(lane, &call, object);
}

static void probe_cache_alloc(void *data, unsigned long ip, const void *object,
			      struct kmem_cache *cache, gfp_t gfp, int node)
{
	struct mn_lane *lane;
	unsigned long flags;

	lane = likely(object) ? mn_lane_enter(&flags, SLAB, 1) : NULL;
	if (unlikely(!lane))
		return;
	if (!allocated_plainly(lane, ip, (unsigned long)cache, gfp, 0, object))
		cache_allocated(lane, ip, object, cache, gfp, node);
	mn_lane_exit(lane, flags);
}

/* A large kmalloc counts as pages. A bad pointer is the kernel's to report. */
static noinline void freed_unknown(const void *object, union mn_object found)
{
	if (virt_addr_valid(object) && folio_test_slab(virt_to_folio(object)))
		mn_miss(SLAB, found.record ? MN_UNSEEN_ALLOC : MN_UNKNOWN_FREE, 1);
}

static __always_inline void count_free(struct mn_lane *lane, struct mn_free_call call,
				       union mn_object found)
{
	struct mn_slot *slot = mn_slot_for_free(lane, call, found.record);

	slot->count += mn_object_weight(found);
	slot->slack += mn_object_weight(found) * found.slack;
}

noinline void mn_slab_freed(struct mn_lane *lane, struct mn_free_call call, const void *object)
{
	const union mn_object found = mn_objects_remove(&mn_slab_records, (unsigned long)object);

	if (found.rank)
		count_free(lane, call, found);
	else
		freed_unknown(object, found);
}

static void probe_kfree(void *data, unsigned long ip, const void *object)
{
	union mn_object found;
	struct mn_lane *lane;
	struct mn_cell *cell;
	unsigned long flags;

	lane = ZERO_OR_NULL_PTR(object) ? NULL : mn_lane_enter(&flags, SLAB, 1);
	if (!lane)
		return;

	/* The common case: a task frees an object that is in its first cell. */
	cell = mn_objects_first(&mn_slab_records, (unsigned long)object);
	found = mn_cell_read(cell);
	if (likely(in_task() && mn_cell_holds(cell, found, (unsigned long)object) &&
		   mn_cell_vacate(cell, found)))
		count_free(lane, (struct mn_free_call) { ip, SLAB, MEMNODE_CONTEXT_TASK }, found);
	else
		mn_slab_freed(lane, (struct mn_free_call) { ip, SLAB, mn_context() }, object);
	mn_lane_exit(lane, flags);
}

static void probe_cache_free(void *data, unsigned long ip, const void *object,
			     const struct kmem_cache *cache)
{
	probe_kfree(data, ip, object);
}

static struct mn_tracepoint tracepoints[] = {
	MN_TRACEPOINT(kfree, probe_kfree),
	MN_TRACEPOINT(kmem_cache_free, probe_cache_free),
	MN_TRACEPOINT(kmalloc, probe_kmalloc),
	MN_TRACEPOINT(kmem_cache_alloc, probe_cache_alloc),
};

static int start(void)
{
	int err = mn_slab_records_start();

	if (err)
		return err;
	err = mn_tracepoints_attach(tracepoints, ARRAY_SIZE(tracepoints));
	if (err)
		mn_slab_records_stop();
	return err;
}

static void stop(void)
{
	mn_tracepoints_detach(tracepoints, ARRAY_SIZE(tracepoints));
	mn_slab_records_stop();
}

static const char *names_gap(void)
{
	return mn_slab_cache_has_names() ? NULL : "This kernel's caches have an unknown layout.";
}

static const struct mn_path paths[] = {
	{ "slab_alloc", MEMNODE_COVERAGE_SEEN,
	  "kmalloc and kmem_cache objects; a large kmalloc counts as pages instead." },
	{ "cache_names", MEMNODE_COVERAGE_SEEN,
	  "A merged cache has the name of the first of its kind.", .gap = names_gap },
	{ "slab_bulk_free", MEMNODE_COVERAGE_SEEN,
	  "Bulk frees, as of network buffers and by kfree_rcu.", &mn_slab_bulk_free_hook },
#if MN_HAS_RCU_SHEAVES
	{ "rcu_sheaves", MEMNODE_COVERAGE_SEEN,
	  "kfree_rcu of a local object counts when it is queued.", &mn_rcu_sheaf_hook },
	{ "slab_nolock", MEMNODE_COVERAGE_GAP,
	  "kmalloc_nolock and kfree_nolock, which BPF uses, are not seen." },
#endif
	{ "slab_bulk_alloc", MEMNODE_COVERAGE_SEEN,
	  "Bulk allocation, as of network buffers.", &mn_slab_bulk_alloc_hook },
	{ "napi_skb_cache", MEMNODE_COVERAGE_POOLED,
	  "Only refills and flushes; reuse within the cache is not seen." },
};

const struct mn_tracker mn_slab_tracker = {
	.start = start,
	.stop = stop,
	.sweep = mn_slab_records_sweep,
	.paths = paths,
	.nr_paths = ARRAY_SIZE(paths),
};
