// SPDX-License-Identifier: GPL-2.0
/* Interns tasks and cgroups. Probes have interrupts off, which is all the RCU that this needs. */

#include <linux/pid_namespace.h>

#include "compat.h"
#include "core/count.h"
#include "core/holds.h"
#include "core/owner.h"

#ifdef CONFIG_CGROUPS

static u32 find_cgroup(struct mn_store *store, const struct cgroup *cgroup)
{
	const u64 id = cgroup_id(cgroup);
	u32 index = mn_table_find(&store->tables[MN_CGROUPS], &id);

	return index ? mn_ref(store, index) : 0;
}

static u32 add_cgroup(struct mn_store *store, const struct cgroup *cgroup, u32 parent, u32 quota)
{
	struct mn_cgroup_body body = { .cgroup_id = cgroup_id(cgroup), .parent = parent };

	strscpy(body.name, mn_kernfs_name(cgroup->kn), sizeof(body.name));
	return mn_intern(store, MN_CGROUPS, &body, quota);
}

/* The names are copied now: the cgroup may be dead before anyone asks. */
u32 mn_cgroup_intern(struct mn_store *store, const struct cgroup *cgroup, u32 quota)
{
	int level = cgroup->level;
	u32 ref = 0;

	while (level >= 0 && !(ref = find_cgroup(store, cgroup->ancestors[level])))
		level--;
	while (++level <= cgroup->level && ref != MN_REF_FULL)
		ref = add_cgroup(store, cgroup->ancestors[level], ref, quota);
	return ref;
}

#endif

/* The ref of @task's owner entry; 0 if no hold wants one. */
u32 mn_owner_intern(struct mn_cpubuf *buf, struct task_struct *task, u32 quota)
{
	const struct task_struct *leader = mn_leader_of(task);
	struct mn_owner_key key = { .keys = buf->config.owner_keys };
	unsigned int i;

	if (!key.keys)
		return 0;
	if (key.keys & MEMNODE_KEY_PROCESS) {
		key.pid = task->tgid;
		key.start_time = leader->start_time;
		strscpy_pad(key.comm, leader->comm, sizeof(key.comm));
	}
	for (i = 0; i < MN_NR_TASK_KEYS; i++)
		if (key.keys & mn_task_keys[i].key)
			key.values[i] = mn_task_keys[i].read(task);
#ifdef CONFIG_CGROUPS
	if (key.keys & MEMNODE_KEY_CGROUP)
		key.cgroup = mn_cgroup_intern(buf->store, task_dfl_cgroup(task), quota);
#endif
	if (key.cgroup == MN_REF_FULL)
		return MN_REF_FULL;
	return mn_intern(buf->store, MN_OWNERS, &key, quota);
}

/* Likewise for a task by its id; 0 also if it is dead. */
u32 mn_owner_of_pid(struct mn_cpubuf *buf, pid_t pid, u32 quota)
{
	struct task_struct *task;
	u32 ref;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	ref = task ? mn_owner_intern(buf, task, quota) : 0;
	rcu_read_unlock();
	return ref;
}

static bool can_free_fast(const struct mn_cpubuf *buf)
{
	return !buf->write_through && !buf->config.watch_scope &&
	       !mn_may_be_deferred(MEMNODE_CONTEXT_TASK);
}

static bool is_client(const struct mn_config *config)
{
	const unsigned long holds = config->all_holds;
	unsigned int hold;

	for_each_set_bit(hold, &holds, MN_MAX_HOLDS)
		if (config->clients[hold] && config->clients[hold] == current->tgid)
			return true;
	return false;
}

/* Make the buffer's actor for task context describe the current task. */
void mn_actor_refresh(struct mn_cpubuf *buf)
{
	union mn_actor *actor = &buf->actors[MEMNODE_CONTEXT_TASK];
	struct mn_task_cache *seen = &buf->seen;
	unsigned int i;

	seen->task = current;
	seen->fast_freer = can_free_fast(buf) ? current : NULL;
	seen->start_time = current->start_time;
	seen->cgroup_id = mn_current_cgroup_id();
	memcpy(seen->comm, mn_leader_of(current)->comm, sizeof(seen->comm));
	for (i = 0; i < MN_NR_TASK_KEYS; i++)
		if (mn_task_keys[i].can_change)
			buf->task_values[i] = mn_task_keys[i].read(current);

	actor->holds = mn_unscoped_holds(buf) | mn_scopes_of(current, buf->config.scoped);
	buf->ownerless = (union mn_actor) { .holds = actor->holds };
	actor->observer = is_client(&buf->config);
	actor->owner = mn_owner_intern(buf, current, mn_quota(buf, actor->holds));
}
