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

union slab_key {
	struct {
		u64 site;	/* a return address, or the refs of a stack and a user site */
		u64 type;	/* a cache, or the size of a kmalloc */
		union mn_actor actor;
		gfp_t gfp;	/* which also picks among the kmalloc caches of a size */
		u16 home;
		u8 reason;
		u8 flags;
	};
	u64 words[4];
};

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

static noinline u8 reason_for(const struct mn_lane *lane, int home, gfp_t gfp, int named,
			      enum memnode_context context)
{
	const struct mn_placement placement = {
		.local = lane->node,
		.home = home,
		.gfp = gfp,
		.in_task = context == MEMNODE_CONTEXT_TASK,
	};

	return lane->config.keys[SLAB] & MEMNODE_KEY_REASON ? mn_slab_reason(&placement, named) : 0;
}

/* All of an origin but its stack and user site. */
static struct mn_origin_key origin_of(struct mn_lane *lane, const struct mn_slab_call *call,
				      const union slab_key *key, const void *object)
{
	const u32 keys = lane->config.keys[SLAB];

	return (struct mn_origin_key) {
		.owner = keys & MN_OWNER_KEYS ? key->actor.owner : 0,
		.cache = mn_slab_cache_intern(lane->store, call->cache ?: mn_slab_cache_of(object),
					      mn_claim(lane, key->actor.audience)),
		.gfp = keys & MEMNODE_KEY_GFP ? key->gfp : 0,
		.size = call->cache ? kmem_cache_size(call->cache) : call->size,
		.audience = key->actor.audience & lane->config.holds[SLAB],
		.home = key->home,
		.tracker = SLAB,
		.context = call->context,
		.reason = key->reason,
		.flags = key->flags,
	};
}

static bool site_tells_all(struct mn_lane *lane, const struct mn_slab_call *call)
{
	const u32 keys = lane->config.keys[SLAB];

	return !call->has_stack && !(keys & DEEP_KEYS) &&
	       !((keys & MEMNODE_KEY_SITE) && mn_code_is_allocator(lane, call->ip));
}

/*
 * No slot goes by this call's return address. Open one, or if that address does
 * not tell all, use a slot that goes by the stack and the user site.
 */
static struct mn_slot *slot_for_alloc(struct mn_lane *lane, const struct mn_slab_call *call,
				      union slab_key *key, const void *object)
{
	const u32 stack = call->has_stack ? call->stack :
					    mn_slab_stack(lane, call->ip, call->context);
	struct mn_origin_key origin;
	struct mn_slot *slot;
	u32 user_site = 0;

	if (!site_tells_all(lane, call)) {
		if ((lane->config.keys[SLAB] & MEMNODE_KEY_USER_SITE) &&
		    call->context == MEMNODE_CONTEXT_TASK)
			user_site = mn_user_site_intern(lane, mn_claim(lane, key->actor.audience));
		key->site = (u64)user_site << 32 | stack;
		key->actor.spare = 1;
		slot = mn_slot_find(lane, MN_SLOTS_SLAB_ALLOC, key->words, 4);
		if (slot)
			return slot;
	}

	origin = origin_of(lane, call, key, object);
	origin.stack = stack;
	origin.user_site = user_site;
	slot = mn_slot_take(lane, MN_SLOTS_SLAB_ALLOC, key->words, 4);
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

static __always_inline union slab_key key_of(const struct mn_lane *lane,
					     const struct mn_slab_call *call, union mn_actor actor,
					     int home, union mn_object old)
{
	const bool foreign = old.record && mn_ref_node(old.record) != lane->node;

	return (union slab_key) {
		.site = call->ip,
		.type = (unsigned long)call->cache ?: call->size,
		.actor = actor,
		.gfp = call->gfp,
		.home = home,
		.flags = call->flags | (foreign ? MEMNODE_ORIGIN_F_FOREIGN_PREDECESSOR : 0),
	};
}

static __always_inline union mn_object count_object(const struct mn_lane *lane,
						    struct mn_slot *slot, union mn_actor actor,
						    u16 slack)
{
	slot->count++;
	slot->slack += slack;
	return (union mn_object) {
		.record = slot->record,
		.slack = slack,
		.rank = mn_claim(lane, actor.audience) ? MN_RANK_SCOPED + 1 : 1,
	};
}

void mn_slab_allocated(struct mn_lane *lane, const struct mn_slab_call *call, const void *object)
{
	const union mn_actor actor = mn_actor(lane, call->context);
	const int home = page_to_nid(virt_to_page(object));
	struct mn_slot *slot = NULL;
	union mn_object old;
	struct mn_cell *cell;
	union slab_key key;

	cell = mn_objects_find(&mn_slab_records, (unsigned long)object, &old);
	key = key_of(lane, call, actor, home, old);
	if (home != lane->node)
		key.reason = reason_for(lane, home, call->gfp, call->named, call->context);

	if (!call->has_stack)
		slot = mn_slot_find(lane, MN_SLOTS_SLAB_ALLOC, key.words, 4);
	if (!slot)
		slot = slot_for_alloc(lane, call, &key, object);
	store_object(lane, cell, old, (unsigned long)object,
		     count_object(lane, slot, actor, call->slack));
}

static __always_inline void trace_alloc(struct mn_slab_call *call, const void *object)
{
	struct mn_lane *lane;
	unsigned long flags;

	lane = mn_lane_enter(&flags, SLAB, 1);
	if (unlikely(!lane))
		return;
	call->context = mn_context();
	mn_slab_allocated(lane, call, object);
	mn_lane_exit(lane, flags);
}

/* A large kmalloc is pages, and counts there. */
static void probe_kmalloc(void *data, unsigned long ip, const void *object, size_t requested,
			  size_t size, gfp_t gfp, int node)
{
	struct mn_slab_call call = {
		.ip = ip, .size = size, .slack = min_t(size_t, size - requested, U16_MAX),
		.gfp = gfp, .named = node,
	};

	if (likely(!ZERO_OR_NULL_PTR(object) && requested <= KMALLOC_MAX_CACHE_SIZE))
		trace_alloc(&call, object);
}

static void probe_cache_alloc(void *data, unsigned long ip, const void *object,
			      struct kmem_cache *cache, gfp_t gfp, int node)
{
	struct mn_slab_call call = { .ip = ip, .cache = cache, .gfp = gfp, .named = node };

	if (likely(object))
		trace_alloc(&call, object);
}

static noinline void free_unknown(const void *object, union mn_object found)
{
	if (found.record)
		mn_miss(SLAB, MN_UNSEEN_ALLOC, 1);
	else
		mn_miss(SLAB, MN_UNKNOWN_FREE, 1);
}

void mn_slab_freed(struct mn_lane *lane, struct mn_free_call call, const void *object)
{
	const union mn_object found = mn_objects_remove(&mn_slab_records, (unsigned long)object);
	struct mn_slot *slot;

	if (unlikely(!found.rank)) {
		/* A large kmalloc counts as pages. A bad pointer is the kernel's to report. */
		if (virt_addr_valid(object) && folio_test_slab(virt_to_folio(object)))
			free_unknown(object, found);
		return;
	}
	slot = mn_slot_for_free(lane, call, found.record);
	slot->count += mn_object_weight(found);
	slot->slack += mn_object_weight(found) * found.slack;
}

static void probe_kfree(void *data, unsigned long ip, const void *object)
{
	struct mn_lane *lane;
	unsigned long flags;

	lane = ZERO_OR_NULL_PTR(object) ? NULL : mn_lane_enter(&flags, SLAB, 1);
	if (!lane)
		return;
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
