// SPDX-License-Identifier: GPL-2.0
/*
 * The page tracker. Every base page has its own record, because a large
 * allocation may be split without an event and then freed in parts.
 */

#include <linux/mm.h>

#include <trace/events/huge_memory.h>
#include <trace/events/kmem.h>

#include "collapse.h"
#include "compat.h"
#include "mapper.h"
#include "page.h"
#include "quick.h"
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

static bool wants_frames(const struct mn_lane *lane)
{
	return lane->config.keys[PAGES] & (MEMNODE_KEY_SITE | MEMNODE_KEY_STACK);
}

/* The roles are always needed, to know a pool's refills. */
static unsigned int stack_parts(const struct mn_lane *lane)
{
	return MN_STACK_INNER_ROLES | (wants_frames(lane) ? MN_STACK_FRAMES : 0);
}

static void describe_further(struct mn_lane *lane, const struct mn_page_call *call,
			     const struct page *page, struct mn_origin_key *origin)
{
	const u32 keys = lane->config.keys[PAGES];
	const struct mn_placement placement = {
		.local = lane->node,
		.home = origin->home,
		.gfp = call->gfp,
		.in_task = call->context == MEMNODE_CONTEXT_TASK,
	};

	if (keys & MEMNODE_KEY_ORDER) {
		origin->order = call->order;
		origin->flags |= MN_ORIGIN_F_HAS_ORDER;
	}
	if (keys & MEMNODE_KEY_GFP) {
		origin->gfp = call->gfp;
		origin->flags |= MN_ORIGIN_F_HAS_GFP;
	}
	if (keys & MEMNODE_KEY_MIGRATETYPE) {
		origin->migratetype = call->migratetype;
		origin->flags |= MN_ORIGIN_F_HAS_MIGRATETYPE;
	}
	if ((keys & MEMNODE_KEY_USER_SITE) && placement.in_task)
		origin->user_site = mn_user_site_intern(lane, mn_claim(lane, origin->audience));
	if ((keys & MEMNODE_KEY_REASON) && placement.home != placement.local)
		origin->reason = mn_page_reason(&lane->numa_events, &placement, page, call->order,
						call->named);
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

/* The origin of @page, as the current task or interrupt has allocated it. */
struct mn_origin_key mn_page_origin(struct mn_lane *lane, struct mn_page_call call,
				    const struct page *page)
{
	const union mn_actor actor = mn_actor(lane, call.context);
	struct mn_origin_key origin = {
		.stack = wants_frames(lane) ? call.stack.ref : 0,
		.owner = lane->config.keys[PAGES] & MN_OWNER_KEYS ? actor.owner : 0,
		.size = PAGE_SIZE,
		.audience = actor.audience & lane->config.holds[PAGES],
		.home = page_to_nid(page),
		.tracker = PAGES,
		.context = call.context,
		.flags = mn_origin_flags_of(actor) |
			 (call.stack.roles & MN_ROLE_PAGE_POOL ? MEMNODE_ORIGIN_F_POOL_REFILL : 0),
	};

	describe_further(lane, &call, page, &origin);
	return origin;
}

static noinline struct mn_slot *slot_for_alloc(struct mn_lane *lane, struct mn_page_call call,
					       const struct page *page)
{
	const union page_key full = { .origin = mn_page_origin(lane, call, page) };
	struct mn_slot *slot;
	struct mn_key key;

	/* A bulk call may have taken its stack before a hold came that needs more of it. */
	key = is_plain(lane, full.origin.home) && !(stack_parts(lane) & ~call.stack.parts) ?
	      plain_key(call.stack, lane->actors[call.context]) : full.raw;

	slot = mn_slot_find(lane, MN_SLOTS_PAGE_ALLOC, key, 4);
	if (!slot) {
		slot = mn_slot_take(lane, MN_SLOTS_PAGE_ALLOC, key, 4);
		mn_slot_open_alloc(lane, slot, &full.origin);
	}
	return slot;
}

/* The allocator's blocks are aligned and smaller than a chunk, so lie within one. */
static_assert(MAX_ORDER_NR_PAGES <= MN_CHUNK_PAGES);

/* For pages that have just been allocated. */
void mn_records_set(u32 *records, unsigned long nr, u32 record)
{
	do {
		const u32 old = READ_ONCE(*records);

		WRITE_ONCE(*records++, record);
		if (unlikely(mn_record_is_live(old)))
			mn_count_overwritten(old, 1, 0);
	} while (--nr);
}

/* @nr pages, all within one chunk. */
static void count_allocated(struct mn_lane *lane, struct mn_page_call call,
			    const struct page *page, unsigned long nr)
{
	u32 *records = mn_shadow_record(page_to_pfn(page));
	struct mn_slot *slot;

	if (!records) {
		mn_miss(PAGES, MN_OUT_OF_RANGE, nr);
		return;
	}
	slot = slot_for_alloc(lane, call, page);
	slot->count += nr;
	mn_records_set(records, nr, slot->object.record);
}

/* The allocator's own function for this warns, and reads a variable that is not exported. */
static int migratetype_of(gfp_t gfp)
{
	if (gfp & __GFP_MOVABLE)
		return MIGRATE_MOVABLE;
	return gfp & __GFP_RECLAIMABLE ? MIGRATE_RECLAIMABLE : MIGRATE_UNMOVABLE;
}

/*
 * At the entry of a call for @nr pages; the stack is taken now, before the return probe
 * replaces its first frame. The caller fills in the order and the node that was named.
 */
bool mn_hooked_call_begin(struct mn_hooked_call *hooked, struct pt_regs *regs, gfp_t gfp,
			  unsigned long nr)
{
	const enum memnode_context context = mn_hook_context();
	unsigned long flags;
	struct mn_lane *lane = mn_lane_enter(&flags, PAGES, nr);

	if (!lane)
		return false;
	hooked->call = (struct mn_page_call) {
		.stack = mn_stack_capture(lane, mn_hook_caller(regs), context, stack_parts(lane),
					  mn_claim(lane, mn_actor(lane, context).audience)),
		.gfp = gfp,
		.migratetype = migratetype_of(gfp),
		.context = context,
	};
	hooked->frames_generation = READ_ONCE(mn_frames_generation);
	mn_lane_exit(lane, flags);
	return true;
}

/* Count a range that the call gave. Interrupts come on again after each chunk. */
void mn_hooked_call_end(const struct mn_hooked_call *hooked, unsigned long pfn, unsigned long nr)
{
	struct mn_page_call call = hooked->call;
	unsigned long flags, span;
	struct mn_lane *lane;

	for (; nr; pfn += span, nr -= span) {
		span = mn_shadow_span(pfn, nr);
		lane = mn_lane_enter(&flags, PAGES, span);
		if (!lane)
			continue;
		call.stack.ref = mn_stack_if_kept(call.stack.ref, hooked->frames_generation);
		count_allocated(lane, call, pfn_to_page(pfn), span);
		mn_lane_exit(lane, flags);
	}
}

/*
 * One local page for a task, from a stack that is remembered, to a slot that is open.
 * If the memo's word lacks a part that is needed, no slot has it as its key.
 */
static __always_inline bool allocated_plainly(struct mn_lane *lane, const unsigned long *base,
					      const struct page *page)
{
	union mn_stack stack;
	struct mn_slot *slot;
	u32 *record;

	if (unlikely(!lane->memo || !is_plain(lane, page_to_nid(page)) ||
		     !mn_actor_is_current(lane) || !mn_names_are_current(lane)))
		return false;
	if (unlikely(!mn_memo_find(lane->memo, base, false, &stack.word) ||
		     !mn_main_slot_find(lane, MN_SLOTS_PAGE_ALLOC,
					plain_key(stack, lane->actors[MEMNODE_CONTEXT_TASK]), 4,
					&slot)))
		return false;
	if (unlikely(!mn_shadow_find(page_to_pfn(page), &record) ||
		     mn_record_is_live(READ_ONCE(*record))))
		return false;

	WRITE_ONCE(*record, slot->object.record);
	slot->count++;
	return true;
}

static noinline void allocated(struct mn_lane *lane, const unsigned long *base, unsigned long ip,
			       const struct page *page, struct mn_page_call call)
{
	call.context = mn_context();
	call.stack = mn_stack_capture_at(lane, base, ip, call.context, stack_parts(lane),
					 mn_claim(lane, mn_actor(lane, call.context).audience));
	if (likely(!call.order || mn_stack_activity(call.stack) != MN_ACTIVITY_COLLAPSE) ||
	    !mn_collapse_begin(page, call))
		count_allocated(lane, call, page, BIT(call.order));
}

static notrace void probe_alloc(void *data, struct page *page, unsigned int order, gfp_t gfp,
				int migratetype)
{
	const unsigned long *base = __builtin_frame_address(0);
	struct mn_lane *lane;
	unsigned long flags;

	if (unlikely(!page))
		return;
	lane = mn_lane_enter(&flags, PAGES, BIT(order));
	if (unlikely(!lane))
		return;
	if (unlikely(order || !in_task() || !allocated_plainly(lane, base, page)))
		allocated(lane, base, _RET_IP_, page, (struct mn_page_call) {
			.gfp = gfp, .named = NUMA_NO_NODE, .order = order,
			.migratetype = migratetype,
		});
	mn_lane_exit(lane, flags);
}

/* Count the free of the first run of equal records among @nr. Returns its length. */
static unsigned long free_run(struct mn_lane *lane, struct mn_free_call call, unsigned long pfn,
			      unsigned long nr, u32 afterwards)
{
	unsigned long run = mn_shadow_span(pfn, nr), i;
	u32 *records = mn_shadow_record(pfn);
	struct mn_slot *slot;
	u32 record;

	if (unlikely(!records)) {
		mn_miss(PAGES, MN_OUT_OF_RANGE, run);
		return run;
	}
	record = READ_ONCE(*records);
	run = mn_record_run(records, run, record);
	for (i = 0; record != afterwards && i < run; i++)
		WRITE_ONCE(records[i], afterwards);

	if (!record || record == MN_RECORD_VACANT) {
		mn_miss(PAGES, MN_UNKNOWN_FREE, run);
	} else if (likely(record != MN_RECORD_COUNTED)) {
		slot = mn_slot_for_free(lane, call, record);
		slot->count += run;
		if ((call.flags & MN_TIMED_CAUSES) && !mn_slot_is_stamped(slot))
			mn_slot_stamp(lane, slot);
	}
	return run;
}

/* Count the free of any range, and leave its records at @afterwards: 0 or MN_RECORD_COUNTED. */
void mn_pages_freed(struct mn_lane *lane, struct mn_free_call call, unsigned long pfn,
		    unsigned long nr, u32 afterwards)
{
	const unsigned long end = pfn + nr;

	while (pfn < end)
		pfn += free_run(lane, call, pfn, end - pfn, afterwards);
}

/* Unlike an allocation, a free can be of any order: a gigantic page, say. */
static noinline void freed(unsigned long ip, struct page *page, unsigned int order)
{
	struct mn_free_call call = mn_free_call(ip, PAGES, mn_context());
	unsigned long flags;
	struct mn_lane *lane = mn_lane_enter(&flags, PAGES, BIT(order));

	if (unlikely(!lane))
		return;
	if (unlikely(mn_may_be_collapse(call)))
		mn_collapse_note_free(lane, ip, page, order);
	call.flags = call.flags ?: mn_page_free_cause(page);
	mn_pages_freed(lane, call, page_to_pfn(page), BIT(order), 0);
	mn_lane_exit(lane, flags);
}

/* No slot has the key of a record that is not live, or whose freer is to be named. */
static __always_inline bool freed_plainly(struct mn_lane *lane, struct page *page)
{
	const u8 cause = mn_task_free_cause() ?: mn_page_free_cause(page);
	struct mn_slot *slot;
	u32 *record;

	if (unlikely(!lane || !mn_is_plain_freer(lane) || cause == MEMNODE_ROW_F_RECLAIMED ||
		     !mn_shadow_find(page_to_pfn(page), &record)))
		return false;
	if (unlikely(!mn_main_slot_find(lane, MN_SLOTS_FREE,
					mn_plain_free_key(READ_ONCE(*record), lane->nameless.word,
							  cause), 2, &slot) ||
		     ((cause & MN_TIMED_CAUSES) && !mn_slot_is_stamped(slot))))
		return false;

	WRITE_ONCE(*record, 0);
	local_inc(&slot->quick_count);
	return true;
}

static notrace void probe_free(void *data, struct page *page, unsigned int order)
{
	if (likely(!order && in_task())) {
		mn_quick_begin();
		if (likely(freed_plainly(__this_cpu_read(mn_idle_lane), page))) {
			mn_quick_exit();
			return;
		}
		mn_quick_exit();
	}
	freed(_RET_IP_, page, order);
}

static struct mn_tracepoint tracepoints[] = {
	MN_TRACEPOINT(mm_page_free, probe_free),
	MN_TRACEPOINT(mm_page_alloc, probe_alloc),
#ifdef CONFIG_TRANSPARENT_HUGEPAGE
	MN_TRACEPOINT(mm_collapse_huge_page_isolate, mn_collapse_probe_isolate),
#endif
};

static int start(void)
{
	int err = mn_shadow_start();

	if (err)
		return err;
	mn_mappers_forget();
	mn_collapses_forget();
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
	{ "move_owners", MEMNODE_COVERAGE_SEEN,
	  "Moved pages are in the scope of the processes that map them.",
	  &mn_mapper_hook, mn_mappers_gap },
	{ "migration", MEMNODE_COVERAGE_SEEN,
	  "Moved pages keep their allocator, except balloon and zsmalloc pages.",
	  &mn_migrate_hook },
#ifdef CONFIG_TRANSPARENT_HUGEPAGE
	{ "collapse", MEMNODE_COVERAGE_SEEN,
	  "Pages that become a huge page keep their allocator; its rest is the process's.",
	  &mn_collapse_hook },
#endif
	{ "page_pool", MEMNODE_COVERAGE_POOLED,
	  "Only refills and flushes; reuse within the pool is not seen." },
#ifdef CONFIG_HUGETLB_PAGE
	{ "hugetlb_free", MEMNODE_COVERAGE_SEEN,
	  "A page is freed when it goes back to the pool.", &mn_hugetlb_free_hook },
	{ "hugetlb", MEMNODE_COVERAGE_SEEN,
	  "A page belongs to whoever faults it; until then it counts as the pool's.",
	  &mn_hugetlb_alloc_hook },
#endif
#ifdef CONFIG_CONTIG_ALLOC
	{ "contiguous", MEMNODE_COVERAGE_SEEN,
	  "CMA, gigantic pages and other large ranges.", &mn_contig_hook },
#endif
};

const struct mn_tracker mn_page_tracker = {
	.start = start,
	.stop = stop,
	.sweep = mn_shadow_sweep,
	.paths = paths,
	.nr_paths = ARRAY_SIZE(paths),
};
