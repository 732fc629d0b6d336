// SPDX-License-Identifier: GPL-2.0
/* Bulk page allocation, which fires the tracepoint only when it falls back to one page. */

#include <linux/bitmap.h>
#include <linux/mm.h>

#include "compat.h"
#include "hook.h"
#include "page.h"
#include "shadow.h"

/* Beyond this many array slots, a page with no record is taken to be new. */
#define KNOWN_SLOTS 1024

struct bulk_call {
	struct mn_page_call call;
	struct list_head *list;
	struct page **array;
	int nr;
	u32 frames_generation;
	DECLARE_BITMAP(prefilled, KNOWN_SLOTS);
};

/* The allocator's own function for this warns, and reads a variable that is not exported. */
static int migratetype_of(gfp_t gfp)
{
	if (gfp & __GFP_MOVABLE)
		return MIGRATE_MOVABLE;
	return gfp & __GFP_RECLAIMABLE ? MIGRATE_RECLAIMABLE : MIGRATE_UNMOVABLE;
}

static void read_arguments(struct bulk_call *bulk, struct pt_regs *regs)
{
	const gfp_t gfp = (__force gfp_t)mn_hook_argument(regs, 0);
	int i;

	bulk->call = (struct mn_page_call) {
		.gfp = gfp,
		.migratetype = migratetype_of(gfp),
		.named = mn_hook_argument(regs, 1),
		.context = mn_hook_context(),
	};
	bulk->nr = mn_hook_argument(regs, 3);
	bulk->list = MN_PAGE_BULK_HAS_LIST ? (void *)mn_hook_argument(regs, 4) : NULL;
	bulk->array = (void *)mn_hook_argument(regs, 4 + MN_PAGE_BULK_HAS_LIST);

	for (i = 0; bulk->array && i < min(bulk->nr, KNOWN_SLOTS); i++)
		__assign_bit(i, bulk->prefilled, bulk->array[i]);
}

/* The stack is taken now, before the return probe replaces its first frame. */
static bool on_call(struct pt_regs *regs, void *data)
{
	struct bulk_call *bulk = data;
	struct mn_lane *lane;
	unsigned long flags;

	read_arguments(bulk, regs);
	lane = mn_lane_enter(&flags, MEMNODE_TRACKER_PAGES, max(bulk->nr, 0));
	if (!lane)
		return false;
	bulk->call.stack = mn_page_stack(lane, mn_hook_caller(regs), bulk->call.context);
	bulk->frames_generation = READ_ONCE(mn_frames_generation);
	mn_lane_exit(lane, flags);
	return true;
}

/* One page at a time, so that interrupts are not off for the whole array. */
static void record_page(const struct bulk_call *bulk, const struct page *page)
{
	struct mn_page_call call = bulk->call;
	struct mn_lane *lane;
	unsigned long flags;
	const u32 *record;

	lane = mn_lane_enter(&flags, MEMNODE_TRACKER_PAGES, 1);
	if (!lane)
		return;
	call.stack.ref = mn_stack_if_kept(call.stack.ref, bulk->frames_generation);
	record = mn_shadow_record(page_to_pfn(page));
	if (!record || !mn_record_is_live(READ_ONCE(*record)))
		mn_page_allocated(lane, call, page);
	mn_lane_exit(lane, flags);
}

static void on_return(unsigned long nr_populated, void *data)
{
	const struct bulk_call *bulk = data;
	const struct list_head *link = bulk->list;
	unsigned long i;

	for (i = 0; i < nr_populated; i++) {
		if (link) {
			link = link->next;
			record_page(bulk, list_entry(link, struct page, lru));
		} else if (i >= KNOWN_SLOTS || !test_bit(i, bulk->prefilled)) {
			record_page(bulk, bulk->array[i]);
		}
	}
}

struct mn_hook mn_page_bulk_hook = {
	.symbol = MN_PAGE_BULK_SYMBOL,
	.on_call = on_call,
	.on_return = on_return,
	.data_size = sizeof(struct bulk_call),
};
