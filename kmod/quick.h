/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A short cut, for probes to which entering a lane would be a third of their cost.
 * A task may add to a slot that is open with only preemption off. While one does,
 * an interrupt evicts no slot, and a flush has to come again.
 *
 * Slab events are so many that even the check of the task is saved: once a probe
 * has vetted it, the CPU is armed with its lane until the next task switch or flush.
 */
#ifndef MN_QUICK_H
#define MN_QUICK_H

#include <linux/percpu.h>
#include <linux/preempt.h>

#include "compat.h"

enum mn_quick_use {
	MN_QUICK_ALLOCS,
	MN_QUICK_NAMED_ALLOCS,	/* each has to check the comm and the cgroup */
	MN_QUICK_FREES,
	MN_NR_QUICK_USES
};

struct mn_quick {
	struct mn_lane *lanes[MN_NR_QUICK_USES];
	bool busy;
};

DECLARE_PER_CPU(struct mn_quick, mn_quick);

/* For a task at a tracepoint. */
static __always_inline void mn_quick_begin(void)
{
	if (!MN_PROBES_ARE_ATOMIC)
		preempt_disable_notrace();
	__this_cpu_write(mn_quick.busy, true);
	barrier();
}

/* Likewise. NULL if the CPU is not armed; call mn_quick_exit() even so. */
static __always_inline struct mn_lane *mn_quick_enter(enum mn_quick_use use)
{
	mn_quick_begin();
	return __this_cpu_read(mn_quick.lanes[use]);
}

static __always_inline void mn_quick_exit(void)
{
	barrier();
	__this_cpu_write(mn_quick.busy, false);
	if (!MN_PROBES_ARE_ATOMIC)
		preempt_enable_notrace();
}

/* The rest need interrupts off. */
static __always_inline bool mn_quick_is_busy(void)
{
	return __this_cpu_read(mn_quick.busy);
}

static __always_inline void mn_quick_arm(enum mn_quick_use use, struct mn_lane *lane)
{
	__this_cpu_write(mn_quick.lanes[use], lane);
}

static __always_inline void mn_quick_disarm(void)
{
	mn_quick_arm(MN_QUICK_ALLOCS, NULL);
	mn_quick_arm(MN_QUICK_NAMED_ALLOCS, NULL);
	mn_quick_arm(MN_QUICK_FREES, NULL);
}

#endif
