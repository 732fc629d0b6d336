// SPDX-License-Identifier: GPL-2.0
/* The names of the causes, and their totals over all CPUs. */

#include <linux/cpumask.h>

#include "core/missed.h"

struct mn_missed __percpu *mn_missed __read_mostly;

static const char *const cause_names[MN_NR_CAUSES] = {
	[MN_UNKNOWN_FREE]	= "unknown_free",
	[MN_OVERWRITTEN]	= "overwritten",
	[MN_TABLE_FULL]		= "table_full",
	[MN_NO_ROW]		= "no_row",
	[MN_OUT_OF_RANGE]	= "out_of_range",
	[MN_NO_STATE]		= "no_state",
	[MN_KPROBE_MISSED]	= "hook_missed",
	[MN_UNSEEN_ALLOC]	= "unseen_alloc",
	[MN_SAMPLED_OUT]	= "passed_over",
};

/* NULL for a cause that @tracker cannot measure. */
const char *mn_cause_name(enum memnode_tracker tracker, enum mn_cause cause)
{
	if (cause == (tracker == MEMNODE_TRACKER_PAGES ? MN_UNSEEN_ALLOC : MN_OUT_OF_RANGE))
		return NULL;
	return cause_names[cause];
}

/* Since the module was loaded, for the hold with index @hold. The kprobes count their own. */
u64 mn_missed_total(enum memnode_tracker tracker, enum mn_cause cause, unsigned int hold)
{
	unsigned int cpu;
	u64 total = 0;

	lockdep_assert_held(&mn_lock);
	for_each_possible_cpu(cpu) {
		const struct mn_missed *missed = per_cpu_ptr(mn_missed, cpu);

		total += READ_ONCE(missed->causes[tracker][cause]);
		if (cause == MN_UNKNOWN_FREE)
			total += READ_ONCE(missed->older[tracker][hold]);
		if (cause == MN_OVERWRITTEN)
			total += READ_ONCE(missed->overwritten[tracker][hold]);
	}
	return total;
}

int __init mn_missed_init(void)
{
	mn_missed = alloc_percpu(struct mn_missed);
	return mn_missed ? 0 : -ENOMEM;
}

void mn_missed_exit(void)
{
	free_percpu(mn_missed);
}
