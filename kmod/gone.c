// SPDX-License-Identifier: GPL-2.0

#include <linux/cgroup.h>
#include <linux/pid.h>

#include "gone.h"
#include "owner.h"

/* The idle tasks have id 0, and are not to be found by it. */
static const struct task_struct *find_task(u32 id)
{
	return id ? pid_task(find_vpid(id), PIDTYPE_PID) : &init_task;
}

bool mn_thread_is_dead(u32 tid)
{
	bool dead;

	rcu_read_lock();
	dead = !find_task(tid);
	rcu_read_unlock();
	return dead;
}

bool mn_process_is_dead(u32 pid, u64 start_time)
{
	const struct task_struct *task;
	bool dead;

	rcu_read_lock();
	task = find_task(pid);
	dead = pid && (!task || task->start_time != start_time);
	rcu_read_unlock();
	return dead;
}

/* @program is as in struct mn_user_site_key. */
bool mn_program_is_dead(u32 pid, u64 program)
{
	const struct task_struct *task;
	bool dead;

	rcu_read_lock();
	task = find_task(pid);
	dead = !task || mn_program_of(task) != program;
	rcu_read_unlock();
	return dead;
}

#ifdef CONFIG_CGROUPS

/* The cgroup that has the path of @entry now, with a reference; or an error. */
static struct cgroup *get_cgroup_at_path(const struct mn_cgroup *entry)
{
	static char path[PATH_MAX];	/* under mn_lock */
	char *start = &path[sizeof(path) - 1];

	for (; entry->body.parent; entry = mn_deref(MN_CGROUPS, entry->body.parent)) {
		const size_t length = strlen(entry->body.name);

		if (length >= start - path)
			return ERR_PTR(-ENAMETOOLONG);
		start = memcpy(start - length, entry->body.name, length);
		*--start = '/';
	}
	return cgroup_get_from_path(start);
}

/* A service that restarts gets a new cgroup at its old path, and its counts go on there. */
static void forward_if_dead(struct mn_store *store, struct mn_cgroup *entry)
{
	struct cgroup *cgroup = cgroup_get_from_id(entry->body.cgroup_id);
	const struct mn_cgroup *at = entry;
	u32 forward;

	entry->forward = 0;
	if (!IS_ERR_OR_NULL(cgroup)) {
		cgroup_put(cgroup);
		return;
	}
	while (IS_ERR(cgroup = get_cgroup_at_path(at))) {
		if (!at->body.parent)
			return;
		at = mn_deref(MN_CGROUPS, at->body.parent);
	}
	rcu_read_lock();
	forward = mn_cgroup_intern(store, cgroup, MN_QUOTA_HEADROOM);
	rcu_read_unlock();
	cgroup_put(cgroup);

	entry->forward = forward == MN_REF_FULL ? 0 : forward;
	entry->forward_is_ancestor = at != entry;
}

#else

static void forward_if_dead(struct mn_store *store, struct mn_cgroup *entry)
{
}

#endif

void forward_dead_cgroups(void)
{
	struct mn_cgroup *entry;
	struct mn_walk walk;

	mn_for_each_entry(entry, walk, MN_CGROUPS)
		forward_if_dead(walk.store, entry);
}
