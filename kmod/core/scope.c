// SPDX-License-Identifier: GPL-2.0
/*
 * Which tasks a hold covers. A scope of tasks is a bitmap over all pids, so it cannot
 * overflow. Each new task's bit is set or cleared before it first runs, which follows
 * descendants through reparenting and keeps a reused pid out.
 */

#include <linux/bitmap.h>
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <linux/threads.h>

#include <trace/events/task.h>

#include "compat.h"
#include "core/holds.h"
#include "lib/budget.h"
#include "lib/tracepoint.h"

#define PID_BITMAP_BYTES (PID_MAX_LIMIT / BITS_PER_BYTE)

static struct scope {
	enum mn_scope_kind kind;
	unsigned long *pids;
	struct cgroup *cgroup;
} scopes[MN_MAX_HOLDS];

/* The scopes that have a bitmap. Read with interrupts off. */
static unsigned long following;

/*
 * A service that restarts gets a new cgroup at its old path, so a scope goes by the path.
 * The scope's reference keeps the names of a removed cgroup and of its ancestors.
 */
static bool is_under_path_of(struct task_struct *task, const struct cgroup *wanted)
{
#ifdef CONFIG_CGROUPS
	const struct cgroup *cgroup = task_dfl_cgroup(task);
	int level = wanted->level;

	if (cgroup->level < level)
		return false;
	for (; cgroup->ancestors[level] != wanted->ancestors[level]; level--)
		if (strcmp(mn_kernfs_name(cgroup->ancestors[level]->kn),
			   mn_kernfs_name(wanted->ancestors[level]->kn)))
			return false;
#endif
	return IS_ENABLED(CONFIG_CGROUPS);
}

static bool has_task(const struct scope *scope, struct task_struct *task)
{
	if (scope->kind == MN_SCOPE_CGROUP)
		return is_under_path_of(task, scope->cgroup);
	return test_bit(scope->kind == MN_SCOPE_THREADS ? task->pid : task->tgid, scope->pids);
}

/* Those of the scoped @holds that @task is in. */
u16 mn_scopes_of(struct task_struct *task, unsigned long holds)
{
	unsigned int hold;
	u16 mask = 0;

	for_each_set_bit(hold, &holds, MN_MAX_HOLDS)
		if (has_task(&scopes[hold], task))
			mask |= BIT(hold);
	return mask;
}

static void follow_new_task(void *data, struct task_struct *task, mn_clone_flags clone_flags)
{
	unsigned long flags, holds;
	unsigned int hold;

	local_irq_save(flags);
	/* Pairs with the release in follow_forks(). */
	holds = smp_load_acquire(&following);
	for_each_set_bit(hold, &holds, MN_MAX_HOLDS) {
		const struct scope *scope = &scopes[hold];
		bool inside = scope->kind == MN_SCOPE_FAMILIES && task->pid == task->tgid &&
			      has_task(scope, current);

		if (test_bit(task->pid, scope->pids) != inside)
			assign_bit(task->pid, scope->pids, inside);
	}
	local_irq_restore(flags);
}

static struct mn_tracepoint new_task[] = { MN_TRACEPOINT(task_newtask, follow_new_task) };

static int follow_forks(unsigned int hold)
{
	int err = following ? 0 : mn_tracepoints_attach(new_task, ARRAY_SIZE(new_task));

	if (err)
		return err;
	/* Pairs with the acquire in follow_new_task(). */
	smp_store_release(&following, following | BIT(hold));
	return 0;
}

static void unfollow_forks(unsigned int hold)
{
	if (!(following & BIT(hold)))
		return;
	WRITE_ONCE(following, following & ~BIT(hold));
	if (following)
		kick_all_cpus_sync();
	else
		mn_tracepoints_detach(new_task, ARRAY_SIZE(new_task));
}

/* Returns whether any process joined. */
static bool add_children(const struct scope *scope)
{
	struct task_struct *process;
	bool grew = false;

	/* A fork that saw its parent outside has now finished clearing its bit. */
	kick_all_cpus_sync();

	rcu_read_lock();
	for_each_process(process)
		if (has_task(scope, rcu_dereference(process->real_parent)))
			grew |= !test_and_set_bit(process->tgid, scope->pids);
	rcu_read_unlock();
	return grew;
}

static bool add_task(const struct scope *scope, u32 id)
{
	struct task_struct *task;

	rcu_read_lock();
	task = id < PID_MAX_LIMIT ? pid_task(find_vpid(id), PIDTYPE_PID) : NULL;
	if (task)
		set_bit(scope->kind == MN_SCOPE_THREADS ? task->pid : task->tgid, scope->pids);
	rcu_read_unlock();
	return task;
}

static int open_tasks(unsigned int hold, const struct mn_scope_request *request,
		      struct netlink_ext_ack *extack)
{
	struct scope *scope = &scopes[hold];
	unsigned int i;
	int err;

	scope->pids = mn_zalloc(MN_BUDGET_OTHER, PID_BITMAP_BYTES, NUMA_NO_NODE);
	err = scope->pids ? follow_forks(hold) : -ENOMEM;
	if (err)
		return err;

	for (i = 0; i < request->nr_ids; i++) {
		if (!add_task(scope, request->ids[i])) {
			NL_SET_ERR_MSG(extack, "a task of the scope does not exist");
			return -ESRCH;
		}
	}
	while (scope->kind == MN_SCOPE_FAMILIES && add_children(scope))
		if (signal_pending(current))
			return -EINTR;
	return 0;
}

static int open_cgroup(struct scope *scope, u64 id, struct netlink_ext_ack *extack)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup = cgroup_get_from_id(id);

	if (!IS_ERR_OR_NULL(cgroup)) {
		scope->cgroup = cgroup;
		return 0;
	}
#endif
	NL_SET_ERR_MSG(extack, "no cgroup with this id is in the caller's cgroup namespace");
	return -ENOENT;
}

int mn_scope_open(unsigned int hold, const struct mn_scope_request *request,
		  struct netlink_ext_ack *extack)
{
	int err = 0;

	lockdep_assert_held(&mn_lock);
	scopes[hold].kind = request->kind;
	if (request->kind == MN_SCOPE_CGROUP)
		err = open_cgroup(&scopes[hold], request->cgroup_id, extack);
	else if (request->kind != MN_SCOPE_SYSTEM)
		err = open_tasks(hold, request, extack);
	if (err)
		mn_scope_close(hold);
	return err;
}

/* No probe's configuration may have the hold any more. */
void mn_scope_close(unsigned int hold)
{
	struct scope *scope = &scopes[hold];

	lockdep_assert_held(&mn_lock);
	unfollow_forks(hold);
	mn_free(MN_BUDGET_OTHER, scope->pids, PID_BITMAP_BYTES);
#ifdef CONFIG_CGROUPS
	if (scope->cgroup)
		cgroup_put(scope->cgroup);
#endif
	*scope = (struct scope) {};
}

enum mn_scope_kind mn_scope_kind(unsigned int hold)
{
	lockdep_assert_held(&mn_lock);
	return scopes[hold].kind;
}
