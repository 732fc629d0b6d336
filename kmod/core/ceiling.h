/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ceiling on cost. Each CPU earns credit for a tracker as time passes, and pays for the
 * events that it records. With credit, it records them all. In debt, it divides them into
 * blocks of up to 24, records one of each block, and gives that the weight of the block.
 *
 * The size of a block is fixed before it begins, and each of its events is as likely to be
 * the one. So sums of weights are unbiased, whatever the period of the load.
 */
#ifndef MN_CEILING_H
#define MN_CEILING_H

#include <linux/percpu.h>
#include <linux/sched/clock.h>

#include "core/store.h"

/**
 * struct mn_ceiling - one CPU's state for one tracker
 * @skip: events to pass over before the next is recorded
 * @drawn: what @skip was at first
 * @level: gives the size of that event's block, by mn_weight_of()
 * @extra_weight: that size, less one
 * @rest: events in that block after it
 * @untimed: events to record before the next that is timed
 * @started: when the recording of that one began, by local_clock()
 * @credit: nanoseconds; negative for a debt
 * @earned_at: when @credit was last added to
 * @random: the state of lib/random.h
 * @recorded: events, while there was a ceiling; it only grows
 */
struct mn_ceiling {
	int skip;
	int drawn;
	u8 level;
	u8 extra_weight;
	u8 rest;
	u8 untimed;
	u64 started;
	s64 credit;
	u64 earned_at;
	u64 random;
	u64 recorded;
};

DECLARE_PER_CPU(struct mn_ceiling, mn_ceilings[MN_NR_TRACKERS]);

void mn_ceiling_init(unsigned int cpu);
void mn_ceiling_reset(void);
u64 mn_ceiling_recorded(enum memnode_tracker tracker);
bool mn_ceiling_was_reached(enum memnode_tracker tracker, u64 since_epoch);

/* These need interrupts off. */
void mn_ceiling_charge(enum memnode_tracker tracker, u16 ceiling, u64 epoch);
void mn_ceiling_charge_row(enum memnode_tracker tracker);
void mn_ceiling_restart(void);

/*
 * Whether to pass over the next @nr events, in any context. If not, ask again with interrupts
 * off. A probe that is interrupted or moved in here passes over an event too many at worst.
 */
static __always_inline bool mn_ceiling_passes_over(enum memnode_tracker tracker, int nr)
{
	if (this_cpu_read(mn_ceilings[tracker].skip) < nr)
		return false;
	this_cpu_sub(mn_ceilings[tracker].skip, nr);
	return true;
}

/* With interrupts off: whether to record the next event, and then call mn_ceiling_charge(). */
static __always_inline bool mn_ceiling_admits(enum memnode_tracker tracker)
{
	if (mn_ceiling_passes_over(tracker, 1))
		return false;
	if (!__this_cpu_read(mn_ceilings[tracker].untimed))
		__this_cpu_write(mn_ceilings[tracker].started, local_clock());
	return true;
}

static inline unsigned int mn_weight_of(unsigned int level)
{
	return level ? 3 << (level - 1) : 1;
}

/* These two are of the event that is being recorded. */
static __always_inline unsigned int mn_ceiling_level(enum memnode_tracker tracker)
{
	return __this_cpu_read(mn_ceilings[tracker].level);
}

static __always_inline unsigned int mn_ceiling_weight(enum memnode_tracker tracker)
{
	return __this_cpu_read(mn_ceilings[tracker].extra_weight) + 1;
}

#endif
