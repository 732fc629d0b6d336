/* SPDX-License-Identifier: GPL-2.0 */
/* Counters, by cause, of the events that are in no row. uapi/memnode.h explains each cause. */
#ifndef MN_MISSED_H
#define MN_MISSED_H

#include <linux/percpu.h>

#include "core/store.h"

enum mn_cause {
	MN_UNKNOWN_FREE,
	MN_OVERWRITTEN,
	MN_TABLE_FULL,
	MN_NO_ROW,
	MN_OUT_OF_RANGE,
	MN_NO_STATE,
	MN_KPROBE_MISSED,
	MN_UNSEEN_ALLOC,
	MN_SAMPLED_OUT,
	MN_NR_CAUSES,
	MN_NOT_MISSED = MN_NR_CAUSES
};

/**
 * struct mn_missed - one CPU's counters; they only grow
 * @causes: by tracker and cause
 * @older: by the index of a hold, frees of tracked memory that is older than that hold
 * @overwritten: likewise MN_OVERWRITTEN, for each hold that saw the allocation
 */
struct mn_missed {
	u64 causes[MN_NR_TRACKERS][MN_NR_CAUSES];
	u64 older[MN_NR_TRACKERS][MN_MAX_HOLDS];
	u64 overwritten[MN_NR_TRACKERS][MN_MAX_HOLDS];
};

extern struct mn_missed __percpu *mn_missed;

int mn_missed_init(void);
void mn_missed_exit(void);
u64 mn_missed_total(enum memnode_tracker tracker, enum mn_cause cause, unsigned int hold);
const char *mn_cause_name(enum memnode_tracker tracker, enum mn_cause cause);

static inline void mn_miss(enum memnode_tracker tracker, enum mn_cause cause, u64 count)
{
	this_cpu_add(mn_missed->causes[tracker][cause], count);
}

#endif
