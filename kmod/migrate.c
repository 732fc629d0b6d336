// SPDX-License-Identifier: GPL-2.0
/*
 * Page migration. To the tracepoints it is an allocation by the mover, or by
 * nobody in compaction, and a free of the original. folio_migrate_flags() is
 * called with both once the move can no longer fail.
 */

#include <linux/hugetlb.h>
#include <linux/mm.h>

#include "hook.h"
#include "mapper.h"
#include "page.h"
#include "shadow.h"

/* These pages were allocated only to receive others: undo their count. */
static void uncount_targets(const u32 *records, unsigned long nr)
{
	while (nr) {
		const u32 record = READ_ONCE(*records);
		const unsigned long run = mn_record_run(records, nr, record);

		if (mn_record_has_cohort(record))
			mn_count_retracted(record, run);
		records += run;
		nr -= run;
	}
}

/* Give the copies at @to the records at @from. */
void mn_records_move(struct mn_cpubuf *buf, const struct mn_move *move, u32 *to, u32 *from,
		     unsigned long nr)
{
	uncount_targets(to, nr);
	while (nr) {
		const u32 old = READ_ONCE(*from);
		unsigned long run = mn_record_run(from, nr, old);
		const u32 new = mn_count_move(buf, move, mn_record_has_cohort(old) ? old : 0, run);

		for (nr -= run; run; run--) {
			WRITE_ONCE(*to++, new);
			WRITE_ONCE(*from++, MN_RECORD_COUNTED);
		}
	}
}

static enum memnode_move_cause cause_of(struct mn_cpubuf *buf, struct pt_regs *regs, int from)
{
	switch (mn_stack_activity(mn_stack_capture(buf, mn_kprobe_caller(regs), MEMNODE_CONTEXT_TASK,
						   MN_STACK_ALL_ROLES, 0))) {
	case MN_ACTIVITY_BALANCING:
		/* The tiers are not exported, but a node with CPUs is always in the top one. */
		return node_state(from, N_CPU) ? MEMNODE_MOVE_BALANCING : MEMNODE_MOVE_PROMOTION;
	case MN_ACTIVITY_REQUEST:
		return MEMNODE_MOVE_REQUEST;
	case MN_ACTIVITY_COMPACTION:
		return MEMNODE_MOVE_COMPACTION;
	case MN_ACTIVITY_RECLAIM:
		return MEMNODE_MOVE_DEMOTION;
	default:
		return MEMNODE_MOVE_OTHER;
	}
}

/* A gigantic page spans chunks, and device memory has no records. */
static void move_folio(struct mn_cpubuf *buf, const struct mn_move *move, struct folio *new,
		       struct folio *old)
{
	const unsigned long nr = folio_nr_pages(old);
	unsigned long done, span;

	for (done = 0; done < nr; done += span) {
		u32 *to = mn_shadow_record(folio_pfn(new) + done);
		u32 *from = mn_shadow_record(folio_pfn(old) + done);

		span = mn_shadow_span(folio_pfn(old) + done, nr - done);
		if (to && from && folio_nr_pages(new) == nr)
			mn_records_move(buf, move, to, from, span);
		else
			mn_count_move(buf, move, 0, span);
	}
}

static bool migrate_called(struct pt_regs *regs, void *data)
{
	struct folio *new = (void *)mn_kprobe_argument(regs, 0);
	struct folio *old = (void *)mn_kprobe_argument(regs, 1);
	struct mn_move move = { .from = folio_nid(old), .to = folio_nid(new) };
	unsigned long flags;
	struct mn_cpubuf *buf = mn_cpubuf_enter(&flags, MEMNODE_TRACKER_PAGES, folio_nr_pages(old));

	if (!buf)
		return false;
	move.mapper = mn_mapper_take(old);
	if (move.from != move.to || buf->config.all_moves)
		move.cause = cause_of(buf, regs, move.from);
	if (IS_ENABLED(CONFIG_HUGETLB_PAGE) && folio_test_hugetlb(new))
		mn_hugetlb_leave_pool(buf, new);
	move_folio(buf, &move, new, old);
	mn_cpubuf_exit(buf, flags);
	return true;
}

struct mn_kprobe mn_migrate_kprobe = {
	.symbol = "folio_migrate_flags",
	.on_call = migrate_called,
};
