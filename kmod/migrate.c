// SPDX-License-Identifier: GPL-2.0
/*
 * Page migration. To the tracepoints it is an allocation by the mover, or by
 * nobody in compaction, and a free of the original. folio_migrate_flags() is
 * called with both once the move can no longer fail.
 */

#include <linux/hugetlb.h>
#include <linux/mm.h>

#include "count.h"
#include "hook.h"
#include "shadow.h"

static void retract(const u32 *records, unsigned long nr)
{
	while (nr) {
		const u32 record = READ_ONCE(*records);
		const unsigned long run = mn_record_run(records, nr, record);

		if (mn_record_is_live(record))
			mn_count_retracted(record, run);
		records += run;
		nr -= run;
	}
}

/* Give the copies at @to the records at @from. */
static void move_records(struct mn_lane *lane, u32 *to, u32 *from, unsigned long nr, int to_node,
			 int from_node)
{
	retract(to, nr);
	while (nr) {
		const u32 old = READ_ONCE(*from);
		unsigned long run = mn_record_run(from, nr, old);
		const u32 new = mn_count_move(lane, mn_record_is_live(old) ? old : 0, from_node,
					      to_node, run);

		for (nr -= run; run; run--) {
			WRITE_ONCE(*to++, new);
			WRITE_ONCE(*from++, MN_RECORD_MOVED);
		}
	}
}

static bool on_call(struct pt_regs *regs, void *data)
{
	struct folio *new = (void *)mn_hook_argument(regs, 0);
	struct folio *old = (void *)mn_hook_argument(regs, 1);
	const unsigned long nr = folio_nr_pages(old);
	struct mn_lane *lane;
	unsigned long flags;
	u32 *to, *from;

	lane = mn_lane_enter(&flags, MEMNODE_TRACKER_PAGES, nr);
	if (!lane)
		return false;
	to = mn_shadow_record(folio_pfn(new));
	from = mn_shadow_record(folio_pfn(old));

	/* A hugetlb page stays its pool's, and device memory has no records. */
	if (folio_test_hugetlb(old) || !to || !from || folio_nr_pages(new) != nr)
		mn_count_move(lane, 0, folio_nid(old), folio_nid(new), nr);
	else
		move_records(lane, to, from, nr, folio_nid(new), folio_nid(old));
	mn_lane_exit(lane, flags);
	return true;
}

struct mn_hook mn_migrate_hook = {
	.symbol = "folio_migrate_flags",
	.on_call = on_call,
};
