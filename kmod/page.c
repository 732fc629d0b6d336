// SPDX-License-Identifier: GPL-2.0
/*
 * The page tracker. Every base page has its own record, because a large
 * allocation may be split without an event and then freed in parts.
 */

#include <linux/mm.h>

#include <trace/events/kmem.h>

#include "compat.h"
#include "count.h"
#include "page.h"
#include "reason.h"
#include "shadow.h"
#include "tracepoint.h"
#include "tracker.h"
#include "user_site.h"

#define PAGES MEMNODE_TRACKER_PAGES

#define FURTHER_KEYS \
	(MEMNODE_KEY_ORDER | MEMNODE_KEY_GFP | MEMNODE_KEY_MIGRATETYPE | MEMNODE_KEY_USER_SITE)

union page_key {
	struct mn_origin_key origin;
	struct mn_key raw;
};

static_assert(sizeof(struct mn_origin_key) == sizeof(struct mn_key));

/* The roles are always needed, to know a pool's refills. */
static __always_inline union mn_stack capture(struct mn_lane *lane, unsigned long first_ip,
					      enum memnode_context context, union mn_actor actor)
{
	const bool named = lane->config.keys[PAGES] & (MEMNODE_KEY_SITE | MEMNODE_KEY_STACK);
	union mn_stack stack;

	stack = mn_stack_capture(lane, first_ip, context,
				 MN_STACK_INNER_ROLES | (named ? MN_STACK_FRAMES : 0),
				 mn_claim(lane, actor.audience));
	if (!named)
		stack.ref = 0;
	return stack;
}

union mn_stack mn_page_stack(struct mn_lane *lane, unsigned long first_ip,
			     enum memnode_context context)
{
	return capture(lane, first_ip, context, mn_actor(lane, context));
}

static void describe_further(struct mn_lane *lane, const struct mn_page_call *call,
			     struct mn_origin_key *origin)
{
	const u32 keys = lane->config.keys[PAGES];
	const struct mn_placement placement = {
		.local = lane->node,
		.home = origin->home,
		.gfp = call->gfp,
		.in_task = call->context == MEMNODE_CONTEXT_TASK,
	};

	if (keys & MEMNODE_KEY_ORDER)
		origin->order = call->order;
	if (keys & MEMNODE_KEY_GFP)
		origin->gfp = call->gfp;
	if (keys & MEMNODE_KEY_MIGRATETYPE)
		origin->migratetype = call->migratetype;
	if ((keys & MEMNODE_KEY_USER_SITE) && placement.in_task)
		origin->user_site = mn_user_site_intern(lane, mn_claim(lane, origin->audience));
	if ((keys & MEMNODE_KEY_REASON) && placement.home != placement.local)
		origin->reason = mn_page_reason(&placement, call->order, call->named);
}

/* In the common case, the stack and the actor tell all about an allocation. */
static __always_inline bool is_plain(const struct mn_lane *lane, int home)
{
	return home == lane->node && !(lane->config.keys[PAGES] & FURTHER_KEYS);
}

/* No origin looks like this: it would have a size. */
static __always_inline struct mn_key plain_key(union mn_stack stack, union mn_actor actor)
{
	return (struct mn_key) { { stack.word, actor.word } };
}

static noinline struct mn_slot *slot_for_alloc(struct mn_lane *lane, struct mn_page_call call,
					       union mn_actor actor, int home)
{
	union page_key full = { .origin = {
		.stack = call.stack.ref,
		.owner = lane->config.keys[PAGES] & MN_OWNER_KEYS ? actor.owner : 0,
		.size = PAGE_SIZE,
		.audience = actor.audience & lane->config.holds[PAGES],
		.home = home,
		.tracker = PAGES,
		.context = call.context,
		.flags = call.stack.roles & MN_ROLE_PAGE_POOL ? MEMNODE_ORIGIN_F_POOL_REFILL : 0,
	} };
	struct mn_slot *slot;
	struct mn_key key;

	describe_further(lane, &call, &full.origin);
	key = is_plain(lane, home) ? plain_key(call.stack, actor) : full.raw;

	slot = mn_slot_find(lane, MN_SLOTS_PAGE_ALLOC, key, 4);
	if (!slot) {
		slot = mn_slot_take(lane, MN_SLOTS_PAGE_ALLOC, key, 4);
		mn_slot_open_alloc(lane, slot, &full.origin);
	}
	return slot;
}

/* The allocator's blocks are aligned and smaller than a chunk, so lie within one. */
static_assert(MAX_ORDER_NR_PAGES <= MN_CHUNK_PAGES);

static __always_inline void record_pages(struct mn_slot *slot, u32 *records, unsigned long nr)
{
	slot->count += nr;
	do {
		const u32 old = READ_ONCE(*records);

		WRITE_ONCE(*records++, slot->object.record);
		if (unlikely(mn_record_is_live(old)))
			mn_count_overwritten(old, 1, 0);
	} while (--nr);
}

void mn_page_allocated(struct mn_lane *lane, struct mn_page_call call, const struct page *page)
{
	u32 *records = mn_shadow_record(page_to_pfn(page));

	if (records)
		record_pages(slot_for_alloc(lane, call, mn_actor(lane, call.context),
					    page_to_nid(page)), records, BIT(call.order));
	else
		mn_miss(PAGES, MN_OUT_OF_RANGE, BIT(call.order));
}

static void probe_alloc(void *data, struct page *page, unsigned int order, gfp_t gfp,
			int migratetype)
{
	const enum memnode_context context = mn_context();
	struct mn_slot *slot = NULL;
	union mn_stack stack;
	union mn_actor actor;
	struct mn_lane *lane;
	unsigned long flags;
	u32 *records;

	lane = likely(page) ? mn_lane_enter(&flags, PAGES, BIT(order)) : NULL;
	if (unlikely(!lane))
		return;
	actor = mn_actor(lane, context);
	stack = capture(lane, _RET_IP_, context, actor);

	records = mn_shadow_record(page_to_pfn(page));
	if (likely(records && is_plain(lane, page_to_nid(page))))
		slot = mn_slot_find(lane, MN_SLOTS_PAGE_ALLOC, plain_key(stack, actor), 4);
	if (likely(slot))
		record_pages(slot, records, BIT(order));
	else
		mn_page_allocated(lane, (struct mn_page_call) {
			stack, gfp, NUMA_NO_NODE, order, migratetype, context }, page);
	mn_lane_exit(lane, flags);
}

/* Count the free of the first run of equal records among @nr. Returns its length. */
static __always_inline unsigned long free_run(struct mn_lane *lane, struct mn_free_call call,
					      unsigned long pfn, unsigned long nr)
{
	unsigned long run = nr == 1 ? 1 : mn_shadow_span(pfn, nr), i;
	u32 *records = mn_shadow_record(pfn);
	u32 record;

	if (unlikely(!records)) {
		mn_miss(PAGES, MN_OUT_OF_RANGE, run);
		return run;
	}
	record = READ_ONCE(*records);
	run = mn_record_run(records, run, record);
	if (!record) {
		mn_miss(PAGES, MN_UNKNOWN_FREE, run);
		return run;
	}
	for (i = 0; i < run; i++)
		WRITE_ONCE(records[i], 0);
	if (likely(record != MN_RECORD_MOVED))
		mn_slot_for_free(lane, call, record)->count += run;
	return run;
}

/* Unlike an allocation, a free can be of any order: a gigantic page, say. */
static noinline void free_block(struct mn_lane *lane, unsigned long ip, unsigned long pfn,
				unsigned int order)
{
	const struct mn_free_call call = { ip, PAGES, mn_context() };
	const unsigned long end = pfn + BIT(order);

	while (pfn < end)
		pfn += free_run(lane, call, pfn, end - pfn);
}

static void probe_free(void *data, struct page *page, unsigned int order)
{
	struct mn_lane *lane;
	unsigned long flags;

	lane = mn_lane_enter(&flags, PAGES, BIT(order));
	if (unlikely(!lane))
		return;
	if (likely(!order && in_task()))
		free_run(lane, (struct mn_free_call) { _RET_IP_, PAGES, MEMNODE_CONTEXT_TASK },
			 page_to_pfn(page), 1);
	else
		free_block(lane, _RET_IP_, page_to_pfn(page), order);
	mn_lane_exit(lane, flags);
}

static struct mn_tracepoint tracepoints[] = {
	MN_TRACEPOINT(mm_page_free, probe_free),
	MN_TRACEPOINT(mm_page_alloc, probe_alloc),
};

static int start(void)
{
	int err = mn_shadow_start();

	if (err)
		return err;
	err = mn_tracepoints_attach(tracepoints, ARRAY_SIZE(tracepoints));
	if (err)
		mn_shadow_stop();
	return err;
}

static void stop(void)
{
	mn_tracepoints_detach(tracepoints, ARRAY_SIZE(tracepoints));
	mn_shadow_stop();
}

static const struct mn_path paths[] = {
	{ "page_alloc", MEMNODE_COVERAGE_SEEN,
	  "Single allocations of any order, huge pages too, and all frees." },
	{ "page_bulk", MEMNODE_COVERAGE_SEEN,
	  "Bulk allocation, as in vmalloc and page_pool.", &mn_page_bulk_hook },
	{ "migration", MEMNODE_COVERAGE_SEEN,
	  "Moved pages keep their allocator, except balloon and zsmalloc pages.",
	  &mn_migrate_hook },
	{ "page_pool", MEMNODE_COVERAGE_POOLED,
	  "Only refills and flushes; reuse within the pool is not seen." },
	{ "hugetlb", MEMNODE_COVERAGE_POOLED,
	  "Only the pool's growth and shrinking; its pages belong to whoever grew it." },
	{ "contiguous", MEMNODE_COVERAGE_GAP,
	  "CMA and gigantic pages are allocated unseen; their frees count as unknown_free." },
};

const struct mn_tracker mn_page_tracker = {
	.start = start,
	.stop = stop,
	.sweep = mn_shadow_sweep,
	.paths = paths,
	.nr_paths = ARRAY_SIZE(paths),
};
