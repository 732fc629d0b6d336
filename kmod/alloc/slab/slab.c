// SPDX-License-Identifier: GPL-2.0
/*
 * The slab tracker and its object table. Its events are many and cheap, so a slot is found
 * by the tracepoint's arguments, and names are looked up only for a new slot.
 */

#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "alloc/slab/slab.h"
#include "alloc/tracker.h"
#include "compat.h"
#include "core/stack/stack.h"
#include "lib/budget.h"
#include "lib/params.h"

#define LEAST_DEFAULT_MB 16

/* That makes a segment page-aligned, as its buckets need. */
static_assert(MN_SEGMENT_CELLS * sizeof(struct mn_cell) == SZ_1M);

struct mn_objects mn_slab_objects __read_mostly;

static u32 nr_segments(void)
{
	return mn_slab_objects.nr_cells / MN_SEGMENT_CELLS;
}

static u32 wanted_mb(void)
{
	const u64 ram_mb = totalram_pages() >> (20 - PAGE_SHIFT);

	return READ_ONCE(mn_params.object_mb) ?:
	       clamp_t(u64, ram_mb / 1000, LEAST_DEFAULT_MB, MN_MAX_OBJECT_MB);
}

/* Any CPU may need any segment, so they are interleaved over the nodes. */
static int allocate_segments(void)
{
	int node = NUMA_NO_NODE;
	u32 i;

	for (i = 0; i < nr_segments(); i++) {
		if (signal_pending(current))
			return -EINTR;
		node = next_node_in(node, node_states[N_CPU]);
		mn_slab_objects.segments[i] = mn_zalloc(MN_BUDGET_OBJECTS, SZ_1M, node);
		if (!mn_slab_objects.segments[i])
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* No probe may be running. */
void mn_slab_objects_free(void)
{
	u32 i;

	for (i = 0; i < nr_segments(); i++) {
		mn_free(MN_BUDGET_OBJECTS, mn_slab_objects.segments[i], SZ_1M);
		cond_resched();
	}
	mn_free(MN_BUDGET_OTHER, mn_slab_objects.segments, nr_segments() * sizeof(void *));
	mn_slab_objects = (struct mn_objects) {};
}

int mn_slab_objects_alloc(void)
{
	const u32 mb = wanted_mb();
	int err;

	if (!mn_budget_affords((u64)mb * SZ_1M))
		return -ENOMEM;
	mn_slab_objects.segments = mn_zalloc(MN_BUDGET_OTHER, mb * sizeof(void *), NUMA_NO_NODE);
	if (!mn_slab_objects.segments)
		return -ENOMEM;
	mn_slab_objects.reweigh = mn_count_reweighed;
	mn_slab_objects.nr_cells = (u64)mb * MN_SEGMENT_CELLS;

	err = allocate_segments();
	if (err)
		mn_slab_objects_free();
	return err;
}

/* A locked cell may get its old content back, so wait: its CPU has interrupts off. */
static void forward_cell(struct mn_cell *cell)
{
	for (;; cpu_relax()) {
		const union mn_object old = mn_cell_read(cell);
		union mn_object new = old;

		if (old.rank == MN_RANK_BUSY)
			continue;
		if (old.rank)
			new.record = mn_record_resolve(old.record);
		if (new.word == old.word || mn_cell_swap(cell, old, new))
			return;
	}
}

bool mn_slab_objects_forward(void)
{
	u32 segment, i;

	for (segment = 0; segment < nr_segments(); segment++) {
		if (signal_pending(current))
			return false;
		for (i = 0; i < MN_SEGMENT_CELLS; i++)
			forward_cell(&mn_slab_objects.segments[segment][i]);
		cond_resched();
	}
	return true;
}

#define SLAB MEMNODE_TRACKER_SLAB

/* With these keys, a call's arguments do not determine its origin. */
#define DEEP_KEYS (MEMNODE_KEY_STACK | MEMNODE_KEY_USER_SITE)

u64 mn_cache_generation __read_mostly;

#define CACHE_GENERATION_STEP BIT_ULL(52)

/* The part of a slot's key that is neither the call nor the actor. */
struct traits {
	u16 home;
	u8 reason;
	u8 flags;
};

/* 0 for a local object with no flags, which is all that the fast path looks for. */
static u32 word_of(const struct mn_cpubuf *buf, struct traits traits)
{
	return traits.flags | traits.reason << 8 | (traits.home ^ buf->node) << 16;
}

/* The site of a call that returns to @ip; its whole stack if that is wanted or needed. */
u32 mn_slab_stack(struct mn_cpubuf *buf, unsigned long ip, enum memnode_context context)
{
	const u32 quota = mn_quota(buf, mn_actor(buf, context).holds);
	const u32 keys = buf->config.keys[SLAB];

	if (!(keys & (MEMNODE_KEY_SITE | MEMNODE_KEY_STACK)))
		return 0;
	if (!(keys & MEMNODE_KEY_STACK) && !mn_code_is_allocator(buf, ip))
		return mn_stack_of_site(buf, ip, quota);
	return mn_stack_capture(buf, ip, context, MN_STACK_FRAMES, quota).ref;
}

static struct traits traits_of(const struct mn_cpubuf *buf, const struct mn_slab_call *call,
			       const void *object, union mn_object old)
{
	const struct mn_placement placement = {
		.local = buf->node,
		.home = page_to_nid(virt_to_page(object)),
		.gfp = call->gfp,
		.in_task = call->context == MEMNODE_CONTEXT_TASK,
	};
	struct traits traits = { placement.home, 0, call->flags };

	if (old.record && mn_ref_node(old.record) != buf->node)
		traits.flags |= MEMNODE_ORIGIN_F_FOREIGN_PREDECESSOR;
	if (placement.home != placement.local && (buf->config.keys[SLAB] & MEMNODE_KEY_REASON))
		traits.reason = mn_slab_reason(&placement, call->named);
	return traits;
}

/* All of an origin but its stack and user site. */
static struct mn_origin_key origin_of(struct mn_cpubuf *buf, const struct mn_slab_call *call,
				      struct traits traits, const void *object)
{
	const union mn_actor actor = buf->actors[call->context];
	const u32 keys = buf->config.keys[SLAB];

	return (struct mn_origin_key) {
		.owner = keys & mn_owner_keys() ? actor.owner : 0,
		.cache = mn_slab_cache_intern(buf->store, call->cache ?: mn_slab_cache_of(object),
					      mn_quota(buf, actor.holds)),
		.gfp = keys & MEMNODE_KEY_GFP ? call->gfp : 0,
		.size = call->cache ? kmem_cache_size(call->cache) : call->size,
		.holds = actor.holds & buf->config.holds[SLAB],
		.home = traits.home,
		.tracker = SLAB,
		.context = call->context,
		.reason = traits.reason,
		.flags = traits.flags | mn_origin_flags_of(actor) |
			 (keys & MEMNODE_KEY_GFP ? MN_ORIGIN_F_HAS_GFP : 0),
	};
}

/* A single skb that is allocated because the NAPI cache was empty goes on to live in it. */
static bool fills_skb_pool(struct mn_cpubuf *buf, const struct mn_slab_call *call, u32 cache)
{
	if (!MN_ALLOC_SKB_IS_POOLED || !cache || cache == MN_REF_FULL ||
	    !(mn_code_role(buf, call->ip) & MN_ROLE_SKB_POOL))
		return false;
	return !strcmp(((struct mn_cache *)mn_deref(MN_CACHES, cache))->key.name,
		       "skbuff_head_cache");
}

static bool site_is_enough(struct mn_cpubuf *buf, const struct mn_slab_call *call)
{
	const u32 keys = buf->config.keys[SLAB];

	return !call->has_stack && !(keys & DEEP_KEYS) &&
	       !((keys & MEMNODE_KEY_SITE) && mn_code_is_allocator(buf, call->ip));
}

/* The slot is keyed by the call's return address or, if that is not enough, by its stack. */
static struct mn_slot *slab_slot_for_alloc(struct mn_cpubuf *buf, const struct mn_slab_call *call,
					   struct traits traits, const void *object)
{
	const union mn_actor actor = buf->actors[call->context];
	struct mn_key key = mn_slab_key(call->ip, (unsigned long)call->cache ?: call->size, actor,
					call->gfp, word_of(buf, traits));
	struct mn_origin_key origin;
	u32 stack, user_site = 0;
	struct mn_slot *slot;

	slot = call->has_stack ? NULL : mn_slot_find(buf, MN_SLOTS_SLAB_ALLOC, key, 4);
	if (slot)
		return slot;
	stack = call->has_stack ? mn_stack_if_valid(call->stack, call->frames_generation) :
				  mn_slab_stack(buf, call->ip, call->context);
	if (!site_is_enough(buf, call)) {
		if ((buf->config.keys[SLAB] & MEMNODE_KEY_USER_SITE) &&
		    call->context == MEMNODE_CONTEXT_TASK)
			user_site = mn_user_site_intern(buf, mn_quota(buf, actor.holds));
		key.words[0] = (u64)user_site << 32 | stack;
		key.words[2] |= ((union mn_actor) { .spare = 1 }).word;
		slot = mn_slot_find(buf, MN_SLOTS_SLAB_ALLOC, key, 4);
		if (slot)
			return slot;
	}

	origin = origin_of(buf, call, traits, object);
	origin.stack = stack;
	origin.user_site = user_site;
	if (fills_skb_pool(buf, call, origin.cache))
		origin.flags |= MEMNODE_ORIGIN_F_POOL_REFILL;
	slot = mn_slot_take(buf, MN_SLOTS_SLAB_ALLOC, key, 4);
	mn_slot_open_alloc(buf, slot, &origin);
	if (slot->object.record)
		slot->object.rank = mn_quota(buf, actor.holds) ? MN_RANK_SCOPED + 1 : 1;
	return slot;
}

static void store_object(struct mn_cpubuf *buf, struct mn_cell *cell, union mn_object old,
			 unsigned long address, union mn_object new)
{
	/* An object that is still live here was freed by a way that no probe sees. */
	if (old.rank) {
		old = mn_objects_remove(&mn_slab_objects, address);
		if (old.rank)
			mn_count_overwritten(old.record, mn_object_weight(old),
					     mn_object_weight(old) * old.slack);
		cell = mn_objects_find(&mn_slab_objects, address, &old);
	}
	if (!new.record)
		return;

	if (cell && mn_cell_lock(cell, old)) {
		mn_cell_fill(cell, address, new);
	} else if (!mn_objects_insert(&mn_slab_objects, address, new, &buf->merger)) {
		mn_count_reweighed(&buf->merger, new, -1);
		mn_miss(SLAB, MN_NO_ROW, 1);
	}
}

void mn_slab_allocated(struct mn_cpubuf *buf, const struct mn_slab_call *call, const void *object)
{
	struct mn_slot *slot;
	union mn_object old;
	struct mn_cell *cell;

	mn_actor(buf, call->context);
	cell = mn_objects_find(&mn_slab_objects, (unsigned long)object, &old);
	/*
	 * The probes run before a hold's first window, and no hold reports what they see
	 * then. In a full table, merges with such objects would move weight into or out of
	 * the totals. If an earlier hold left a cell for this address, keep that current.
	 */
	if (unlikely(!buf->config.holds[SLAB]) && !old.word)
		return;
	slot = slab_slot_for_alloc(buf, call, traits_of(buf, call, object, old), object);
	slot->count++;
	slot->slack += call->slack;
	store_object(buf, cell, old, (unsigned long)object, mn_slab_object(slot, call->slack));

	/*
	 * This also invalidates the slot just used, so the next new cache takes the slow
	 * path too.
	 */
	if (call->cache && call->cache == mn_meta_cache)
		WRITE_ONCE(mn_cache_generation, mn_cache_generation + CACHE_GENERATION_STEP);
}

/* A large kmalloc counts as pages. A bad pointer is the kernel's to report. */
static noinline void freed_unknown(const void *object, union mn_object found)
{
	if (virt_addr_valid(object) && folio_test_slab(virt_to_folio(object)))
		mn_miss(SLAB, found.record ? MN_UNSEEN_ALLOC : MN_UNKNOWN_FREE, 1);
}

void mn_slab_freed(struct mn_cpubuf *buf, struct mn_free_call call, const void *object)
{
	const union mn_object found = mn_objects_remove(&mn_slab_objects, (unsigned long)object);
	struct mn_slot *slot;

	if (!found.rank) {
		freed_unknown(object, found);
		return;
	}
	slot = mn_slot_for_free(buf, call, found.record);
	slot->count += mn_object_weight(found);
	slot->slack += mn_object_weight(found) * found.slack;
}
