/* SPDX-License-Identifier: GPL-2.0 */
/* The task behind an event: its owner entry, and the scopes that it is in. */
#ifndef MN_OWNER_H
#define MN_OWNER_H

#include <linux/cgroup.h>
#include <linux/sched/signal.h>

#include "core/cpubuf.h"

void mn_actor_refresh(struct mn_cpubuf *buf);
u32 mn_owner_intern(struct mn_cpubuf *buf, struct task_struct *task, u32 quota);
u32 mn_owner_of_pid(struct mn_cpubuf *buf, pid_t pid, u32 quota);

/* Call under RCU. */
u32 mn_cgroup_intern(struct mn_store *store, const struct cgroup *cgroup, u32 quota);

static __always_inline u64 mn_current_cgroup_id(void)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(task_dfl_cgroup(current));
#else
	return 0;
#endif
}

/* A thread that has been reaped still frees memory, and its leader may be gone. */
static __always_inline const struct task_struct *mn_leader_of(const struct task_struct *task)
{
	return likely(pid_alive(task)) ? task->group_leader : task;
}

/* An id for the program that a process runs. It changes with exec, and when a pid is reused. */
static inline u64 mn_program_of(const struct task_struct *task)
{
	return task->group_leader->start_time + READ_ONCE(task->self_exec_id);
}

/* The start time tells a task from an earlier one at the same address. */
static __always_inline bool mn_actor_is_current(const struct mn_cpubuf *buf)
{
	return buf->seen.task == current && buf->seen.start_time == current->start_time;
}

static __always_inline bool mn_is_fast_freer(const struct mn_cpubuf *buf)
{
	return buf->seen.fast_freer == current && buf->seen.start_time == current->start_time;
}

static __always_inline bool mn_task_values_are_current(const struct mn_cpubuf *buf)
{
	bool same = true;
	unsigned int i;

	for (i = 0; i < MN_NR_TASK_KEYS; i++)
		if (mn_task_keys[i].can_change)
			same &= buf->task_values[i] == mn_task_keys[i].read(current);
	return same;
}

/* A task's comm, cgroup and other keys can change, so each event checks them if they matter. */
static __always_inline bool mn_names_are_current(const struct mn_cpubuf *buf)
{
	return !buf->config.watch_task ||
	       (buf->seen.cgroup_id == mn_current_cgroup_id() &&
		!memcmp(buf->seen.comm, mn_leader_of(current)->comm, TASK_COMM_LEN) &&
		mn_task_values_are_current(buf));
}

static __always_inline union mn_actor mn_actor(struct mn_cpubuf *buf, enum memnode_context context)
{
	if (context == MEMNODE_CONTEXT_TASK &&
	    unlikely(!mn_actor_is_current(buf) || !mn_names_are_current(buf)))
		mn_actor_refresh(buf);
	return buf->actors[context];
}

/* The holds that report every task. */
static inline u16 mn_unscoped_holds(const struct mn_cpubuf *buf)
{
	return buf->actors[MEMNODE_CONTEXT_HARDIRQ].holds;
}

static inline u8 mn_origin_flags_of(union mn_actor actor)
{
	return actor.observer ? MN_ORIGIN_F_OBSERVER : 0;
}

/* mn_actor() without its owner, which saves checking the task's names. */
static __always_inline union mn_actor mn_ownerless_actor(struct mn_cpubuf *buf,
							 enum memnode_context context)
{
	if (context != MEMNODE_CONTEXT_TASK)
		return buf->actors[context];
	if (unlikely(!mn_actor_is_current(buf) ||
		     (buf->config.watch_scope && !mn_names_are_current(buf))))
		mn_actor_refresh(buf);
	return buf->ownerless;
}

#endif
