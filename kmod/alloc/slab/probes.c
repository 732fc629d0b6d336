// SPDX-License-Identifier: GPL-2.0
/*
 * The slab tracker's tracepoints and kprobes. The fast path takes the common case: a task,
 * an armed CPU, a cell near the start of the search, and a slot that exists. If it fails,
 * it has changed nothing.
 */

#include <linux/mm.h>
#include <linux/slab.h>

#include <trace/events/kmem.h>
#include <trace/events/sched.h>

#include "alloc/slab/slab.h"
#include "alloc/tracker.h"
#include "compat.h"
#include "core/stack/stack.h"
#include "lib/kprobe.h"

#define SLAB MEMNODE_TRACKER_SLAB

/* Unlike virt_to_page(), this need not allow for the kernel's image. */
static __always_inline u32 home_of(const void *object)
{
	const unsigned long offset = (unsigned long)object - PAGE_OFFSET;

	return page_to_nid(IS_ENABLED(CONFIG_X86_64) ? pfn_to_page(PHYS_PFN(offset)) :
						       virt_to_page(object));
}

/* Whether the cell is unused, or has a freed object that @node allocated. */
static __always_inline bool is_reusable(union mn_object old, u32 node)
{
	/* Beside the record, a freed object has only zeros. */
	const u64 record = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? rol64(old.word, 32) : old.word;

	return likely(record >> MN_INDEX_BITS == node) || !old.word;
}

static __always_inline bool slab_alloc_fast(struct mn_cpubuf *buf, unsigned long ip, u64 type,
					    gfp_t gfp, u16 slack, const void *object)
{
	const struct mn_key key = mn_slab_key(ip, type, buf->actors[MEMNODE_CONTEXT_TASK], gfp, 0);
	const unsigned long address = (unsigned long)object;
	union mn_object old;
	struct mn_cell *cell;
	struct mn_slot *slot;

	if (unlikely(!mn_main_slot_find(buf, MN_SLOTS_SLAB_ALLOC, key, 4, &slot) ||
		     !slot->object.word || home_of(object) != buf->node))
		return false;
	if (unlikely(!mn_objects_find_fast(&mn_slab_objects, address, &cell, &old) ||
		     !is_reusable(old, buf->node) || !mn_cell_lock(cell, old)))
		return false;

	mn_cell_fill(cell, address, mn_slab_object(slot, slack));
	local_inc(&slot->fast_count);
	if (slack)
		local_add(slack, &slot->fast_slack);
	return true;
}

static __always_inline bool try_alloc_fast(enum mn_fast_use use, unsigned long ip, u64 type,
					   gfp_t gfp, u16 slack, const void *object)
{
	struct mn_cpubuf *buf;

	if (unlikely(!in_task()))
		return false;
	buf = mn_fast_enter(use);
	if (likely(buf && (use == MN_FAST_ALLOCS || mn_names_are_current(buf)) &&
		   slab_alloc_fast(buf, ip, type, gfp, slack, object))) {
		mn_fast_exit();
		return true;
	}
	mn_fast_exit();
	return false;
}

static void slab_alloc_slow(const struct mn_slab_call *call, const void *object)
{
	unsigned long flags;
	struct mn_cpubuf *buf = mn_cpubuf_enter(&flags, SLAB, 1);

	if (unlikely(!buf))
		return;
	mn_slab_allocated(buf, call, object);
	if (call->context == MEMNODE_CONTEXT_TASK && !buf->write_through)
		mn_fast_arm(buf->config.watch_task ? MN_FAST_NAMED_ALLOCS : MN_FAST_ALLOCS,
			    buf);
	mn_cpubuf_exit(buf, flags);
}

static noinline void kmalloc_slow(u16 slack, unsigned long ip, const void *object, u32 size,
				  gfp_t gfp, int node)
{
	if (try_alloc_fast(MN_FAST_NAMED_ALLOCS, ip, size, gfp, slack, object))
		return;
	slab_alloc_slow(&(const struct mn_slab_call) {
		.ip = ip, .size = size, .slack = slack, .gfp = gfp, .named = node,
		.context = mn_context(),
	}, object);
}

/* Each kmalloc cache is at most twice the size of the one before. */
static_assert(KMALLOC_MAX_CACHE_SIZE / 2 <= U16_MAX + 1);

/* But red zones can triple an object. */
static __always_inline u16 slack_of(size_t size, size_t requested)
{
	return 3 * KMALLOC_MAX_CACHE_SIZE <= U16_MAX ? size - requested :
	       min_t(size_t, size - requested, U16_MAX);
}

/* A large kmalloc is pages, and counts there. */
static notrace void probe_kmalloc(void *data, unsigned long ip, const void *object,
				  size_t requested, size_t size, gfp_t gfp, int node)
{
	const u16 slack = slack_of(size, requested);

	if (unlikely(ZERO_OR_NULL_PTR(object) || requested > KMALLOC_MAX_CACHE_SIZE))
		return;
	if (unlikely(!try_alloc_fast(MN_FAST_ALLOCS, ip, size, gfp, slack, object)))
		kmalloc_slow(slack, ip, object, size, gfp, node);
}

static noinline void cache_alloc_slow(unsigned long ip, const void *object,
				      struct kmem_cache *cache, gfp_t gfp, int node)
{
	if (try_alloc_fast(MN_FAST_NAMED_ALLOCS, ip, (unsigned long)cache, gfp, 0, object))
		return;
	slab_alloc_slow(&(const struct mn_slab_call) {
		.ip = ip, .cache = cache, .gfp = gfp, .named = node, .context = mn_context(),
	}, object);
}

static notrace void probe_cache_alloc(void *data, unsigned long ip, const void *object,
				      struct kmem_cache *cache, gfp_t gfp, int node)
{
	if (likely(object) &&
	    unlikely(!try_alloc_fast(MN_FAST_ALLOCS, ip, (unsigned long)cache, gfp, 0, object)))
		cache_alloc_slow(ip, object, cache, gfp, node);
}

/* The lookup fails where the freer has to be recorded. */
static __always_inline bool slab_free_fast(struct mn_cpubuf *buf, unsigned long address)
{
	const u8 cause = mn_task_free_cause();
	union mn_object found;
	struct mn_cell *cell;
	struct mn_slot *slot;

	if (unlikely(!mn_objects_find_fast(&mn_slab_objects, address, &cell, &found) ||
		     mn_object_weight(found) != 1))
		return false;
	if (unlikely(!mn_main_slot_find(buf, MN_SLOTS_FREE,
					mn_short_free_key(found.record, buf->ownerless.word, cause),
					2, &slot) ||
		     !mn_cell_mark_freed(cell, found)))
		return false;

	local_inc(&slot->fast_count);
	if (found.slack)
		local_add(found.slack, &slot->fast_slack);
	return true;
}

static noinline void slab_free_slow(unsigned long ip, const void *object)
{
	const enum memnode_context context = mn_context();
	unsigned long flags;
	struct mn_cpubuf *buf = mn_cpubuf_enter(&flags, SLAB, 1);

	if (unlikely(!buf))
		return;
	mn_ownerless_actor(buf, context);
	if (context == MEMNODE_CONTEXT_TASK && mn_is_fast_freer(buf))
		mn_fast_arm(MN_FAST_FREES, buf);
	mn_slab_freed(buf, mn_free_call(ip, SLAB, context), object);
	mn_cpubuf_exit(buf, flags);
}

static __always_inline void free_object(unsigned long ip, const void *object)
{
	struct mn_cpubuf *buf;

	if (likely(in_task())) {
		buf = mn_fast_enter(MN_FAST_FREES);
		if (likely(buf && slab_free_fast(buf, (unsigned long)object))) {
			mn_fast_exit();
			return;
		}
		mn_fast_exit();
	}
	slab_free_slow(ip, object);
}

static notrace void probe_kfree(void *data, unsigned long ip, const void *object)
{
	if (!ZERO_OR_NULL_PTR(object))
		free_object(ip, object);
}

static notrace void probe_cache_free(void *data, unsigned long ip, const void *object,
				     const struct kmem_cache *cache)
{
	free_object(ip, object);
}

static notrace void probe_switch(void *data, bool preempt, struct task_struct *prev,
				 struct task_struct *next, unsigned int prev_state)
{
	mn_fast_disarm();
}

/* In this order, so that no CPU is armed while nothing would disarm it. */
static struct mn_tracepoint tracepoints[] = {
	MN_TRACEPOINT(sched_switch, probe_switch),
	MN_TRACEPOINT(kfree, probe_kfree),
	MN_TRACEPOINT(kmem_cache_free, probe_cache_free),
	MN_TRACEPOINT(kmalloc, probe_kmalloc),
	MN_TRACEPOINT(kmem_cache_alloc, probe_cache_alloc),
};

/*
 * The slab calls that fire no tracepoint. The buffer is entered once for each object, so
 * that interrupts are not off for a whole array.
 */

struct bulk_alloc {
	struct mn_slab_call call;
	size_t nr;
	void **objects;
};

/* The stack is taken now, before the return probe replaces its first frame. */
static bool bulk_alloc_called(struct pt_regs *regs, void *data)
{
	struct bulk_alloc *bulk = data;
	struct mn_slab_call *call = &bulk->call;
	struct mn_cpubuf *buf;
	unsigned long flags;

	*call = (struct mn_slab_call) {
		.ip = mn_kprobe_caller(regs),
		.cache = (void *)mn_kprobe_argument(regs, 0),
		.gfp = (__force gfp_t)mn_kprobe_argument(regs, 1),
		.named = NUMA_NO_NODE,
		.context = mn_kprobe_context(),
		.has_stack = true,
	};
	bulk->nr = mn_kprobe_argument(regs, 2);
	bulk->objects = (void *)mn_kprobe_argument(regs, 3);

	buf = mn_cpubuf_enter(&flags, SLAB, bulk->nr);
	if (!buf)
		return false;
	call->stack = mn_slab_stack(buf, call->ip, call->context);
	call->frames_generation = READ_ONCE(mn_frames_generation);
	if (mn_code_role(buf, call->ip) & MN_ROLE_SKB_POOL)
		call->flags = MEMNODE_ORIGIN_F_POOL_REFILL;
	mn_cpubuf_exit(buf, flags);
	return true;
}

static void bulk_alloc_returned(unsigned long result, void *data)
{
	const struct bulk_alloc *bulk = data;
	unsigned long flags;
	size_t i;

	for (i = 0; mn_slab_bulk_succeeded(result) && i < bulk->nr; i++) {
		struct mn_cpubuf *buf = mn_cpubuf_enter(&flags, SLAB, 1);

		if (!buf)
			continue;
		mn_slab_allocated(buf, &bulk->call, bulk->objects[i]);
		mn_cpubuf_exit(buf, flags);
	}
}

static struct mn_kprobe slab_bulk_alloc_kprobe = {
	.symbol = MN_SLAB_BULK_SYMBOL,
	.on_call = bulk_alloc_called,
	.on_return = bulk_alloc_returned,
	.data_size = sizeof(struct bulk_alloc),
};

static void free_bulk_object(struct mn_free_call call, const void *object)
{
	struct mn_cpubuf *buf;
	unsigned long flags;

	buf = ZERO_OR_NULL_PTR(object) ? NULL : mn_cpubuf_enter(&flags, SLAB, 1);
	if (!buf)
		return;
	if (mn_code_role(buf, call.ip) & MN_ROLE_SKB_POOL)
		call.flags |= MEMNODE_ROW_F_POOL_FLUSH;
	mn_slab_freed(buf, call, object);
	mn_cpubuf_exit(buf, flags);
}

static bool bulk_free_called(struct pt_regs *regs, void *data)
{
	const struct mn_free_call call = mn_free_call(mn_kprobe_caller(regs), SLAB,
						      mn_kprobe_context());
	const size_t nr = mn_kprobe_argument(regs, 1);
	void *const *objects = (void *)mn_kprobe_argument(regs, 2);
	size_t i;

	for (i = 0; i < nr; i++)
		free_bulk_object(call, objects[i]);
	return true;
}

static struct mn_kprobe slab_bulk_free_kprobe = {
	.symbol = "kmem_cache_free_bulk",
	.on_call = bulk_free_called,
};

struct sheaf_free {
	struct mn_free_call call;
	const void *object;
	unsigned long rcu_state;
};

static bool sheaf_called(struct pt_regs *regs, void *data)
{
	*(struct sheaf_free *)data = (struct sheaf_free) {
		.call = { mn_kprobe_caller(regs), SLAB, mn_kprobe_context(),
			  MEMNODE_ROW_F_DEFERRED },
		.object = (void *)mn_kprobe_argument(regs, 1),
		.rcu_state = get_state_synchronize_rcu(),
	};
	return true;
}

/*
 * If the sheaf did not take it, the object goes on to a bulk free. If the task was
 * preempted for a grace period, the address may be another object's by now.
 */
static void sheaf_returned(unsigned long queued, void *data)
{
	const struct sheaf_free *free = data;

	if ((u8)queued && !poll_state_synchronize_rcu(free->rcu_state))
		free_bulk_object(free->call, free->object);
}

static __maybe_unused struct mn_kprobe rcu_sheaf_kprobe = {
	.symbol = "__kfree_rcu_sheaf",
	.on_call = sheaf_called,
	.on_return = sheaf_returned,
	.data_size = sizeof(struct sheaf_free),
};

/* Another tracker may keep the buffers, and the next start must find no CPU armed. */
static void slab_tracker_stop(void)
{
	mn_cpubufs_flush();
	mn_slab_objects_free();
}

static const struct mn_path paths[] = {
	{ "slab_alloc", MEMNODE_COVERAGE_SEEN,
	  "kmalloc and kmem_cache objects; a large kmalloc counts as pages instead." },
	{ "cache_names", MEMNODE_COVERAGE_SEEN,
	  "Merged caches are one, unless the site tells which is meant.",
	  .gap = mn_slab_names_gap },
	{ "object_starts", MEMNODE_COVERAGE_SEEN,
	  "A sample is traced to its object, unless KFENCE guards that.",
	  .gap = mn_slab_starts_gap },
	{ "slab_bulk_free", MEMNODE_COVERAGE_SEEN,
	  "Bulk frees, as of network buffers and by kfree_rcu.", &slab_bulk_free_kprobe },
#if MN_HAS_RCU_SHEAVES
	{ "rcu_sheaves", MEMNODE_COVERAGE_SEEN,
	  "kfree_rcu of a local object counts when it is queued.", &rcu_sheaf_kprobe },
	{ "slab_nolock", MEMNODE_COVERAGE_GAP,
	  "kmalloc_nolock and kfree_nolock, which BPF uses, are not seen." },
#endif
	{ "slab_bulk_alloc", MEMNODE_COVERAGE_SEEN,
	  "Bulk allocation, as of network buffers.", &slab_bulk_alloc_kprobe },
	{ "napi_skb_cache", MEMNODE_COVERAGE_POOLED,
	  "Only refills and flushes; reuse within the cache is not seen." },
};

const struct mn_tracker mn_slab_tracker = {
	.start = mn_slab_objects_alloc,
	.stop = slab_tracker_stop,
	.forward = mn_slab_objects_forward,
	.tracepoints = tracepoints,
	.nr_tracepoints = ARRAY_SIZE(tracepoints),
	.paths = paths,
	.nr_paths = ARRAY_SIZE(paths),
};
