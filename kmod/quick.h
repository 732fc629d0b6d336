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

enum mn_fast_use {
	MN_FAST_ALLOCS,
	MN_FAST_NAMED_ALLOCS,	/* each has to check the comm and the cgroup */
	MN_FAST_FREES,
	MN_NR_FAST_USES
};

struct mn_fast {
	struct mn_cpubuf *bufs[MN_NR_FAST_USES];
	bool busy;
};

DECLARE_PER_CPU(struct mn_fast, mn_fast);

/* For a task at a tracepoint. */
static __always_inline void mn_fast_begin(void)
{
	if (!MN_PROBES_ARE_ATOMIC)
		preempt_disable_notrace();
	__this_cpu_write(mn_fast.busy, true);
	barrier();
}

/* Likewise. NULL if the CPU is not armed; call mn_fast_exit() even so. */
static __always_inline struct mn_cpubuf *mn_fast_enter(enum mn_fast_use use)
{
	mn_fast_begin();
	return __this_cpu_read(mn_fast.bufs[use]);
}

static __always_inline void mn_fast_exit(void)
{
	barrier();
	__this_cpu_write(mn_fast.busy, false);
	if (!MN_PROBES_ARE_ATOMIC)
		preempt_enable_notrace();
}

/* The rest need interrupts off. */
static __always_inline bool mn_fast_is_busy(void)
{
	return __this_cpu_read(mn_fast.busy);
}

static __always_inline void mn_fast_arm(enum mn_fast_use use, struct mn_cpubuf *buf)
{
	__this_cpu_write(mn_fast.bufs[use], buf);
}

static __always_inline void mn_fast_disarm(void)
{
	mn_fast_arm(MN_FAST_ALLOCS, NULL);
	mn_fast_arm(MN_FAST_NAMED_ALLOCS, NULL);
	mn_fast_arm(MN_FAST_FREES, NULL);
}

#endif
