/* SPDX-License-Identifier: GPL-2.0 */
/* The task behind an event: its names, and the scopes that it is in. Runs in a lane. */
#ifndef MN_OWNER_H
#define MN_OWNER_H

#include "lane.h"

#define MN_OWNER_KEYS (MEMNODE_KEY_PROCESS | MEMNODE_KEY_THREAD | MEMNODE_KEY_CGROUP)

void mn_actor_refresh(struct mn_lane *lane);
u32 mn_owner_intern(struct mn_lane *lane, u32 claim);

/* This needs no lane, only RCU. */
struct cgroup;
u32 mn_cgroup_intern(struct mn_store *store, const struct cgroup *cgroup, u32 claim);

/* The start time tells a task from an earlier one at the same address. */
static __always_inline bool mn_actor_is_current(const struct mn_lane *lane)
{
	return lane->seen.task == current && lane->seen.start_time == current->start_time;
}

static __always_inline union mn_actor mn_actor(struct mn_lane *lane, enum memnode_context context)
{
	if (context == MEMNODE_CONTEXT_TASK &&
	    unlikely(!mn_actor_is_current(lane) || lane->config.watch_task))
		mn_actor_refresh(lane);
	return lane->actors[context];
}

/* mn_actor() without its owner, for less. */
static __always_inline union mn_actor mn_nameless_actor(struct mn_lane *lane,
							enum memnode_context context)
{
	if (context != MEMNODE_CONTEXT_TASK)
		return lane->actors[context];
	if (unlikely(!mn_actor_is_current(lane) || lane->config.watch_scope))
		mn_actor_refresh(lane);
	return lane->nameless;
}

#endif
