/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of the holds. A hold is what one client wants tracked, with its scope and its
 * window. Its index in mn_holds[] is its bit in every mask of holds, and is what a
 * parameter "unsigned int hold" means.
 *
 * Time is counted in epochs. A new one begins whenever any hold opens a window.
 */
#ifndef MN_HOLDS_H
#define MN_HOLDS_H

#include <linux/netlink.h>
#include <linux/types.h>
#include <linux/uidgid.h>

#include "core/missed.h"

enum mn_scope_kind {
	MN_SCOPE_SYSTEM,
	MN_SCOPE_FAMILIES,	/* processes and their descendants */
	MN_SCOPE_PROCESSES,
	MN_SCOPE_THREADS,
	MN_SCOPE_CGROUP,
};

struct mn_scope_request {
	enum mn_scope_kind kind;
	const u32 *ids;
	unsigned int nr_ids;
	u64 cgroup_id;
};

int mn_scope_open(unsigned int hold, const struct mn_scope_request *request,
		  struct netlink_ext_ack *extack);
void mn_scope_close(unsigned int hold);
enum mn_scope_kind mn_scope_kind(unsigned int hold);

/* For probes, with interrupts off. */
u16 mn_scopes_of(struct task_struct *task, unsigned long holds);

#define MN_ALL_TRACKERS	(2 * BIT(MEMNODE_TRACKER_ACCESS) - 1)

/**
 * struct mn_hold - one client's hold; all zero while unused
 * @taken: false if it is unused, or being released
 * @standing: it has no socket and no windows
 * @starter: the user who made it the standing one
 * @socket: the client's, with a reference
 * @portid: the socket's
 * @client: the process that took it; 0 once it is standing
 * @notify: if not NULL, asks the client to make room; returns whether that was sent
 * @notified: it has been asked, and has not confirmed a dump since
 * @notified_at: in jiffies
 * @unconfirmed: it has been sent rows that it may yet discard
 * @read_at: jiffies of its last round of a dump
 * @unread_id: it has never been sent a row with this id or a greater one
 * @started: when its first window opened, in nanoseconds
 * @trackers: bits of enum memnode_tracker
 * @keys: enum memnode_key
 * @overhead: as MEMNODE_A_OVERHEAD; 0 for none
 * @first_epoch: the epoch in which its first window opened; 0 until then. Probes read it.
 * @closed_epoch: the epoch in which the last closed window had opened
 * @open_epoch: the epoch in which the current window opened
 * @missed_before: the missed counters when its first window opened
 * @recorded_before: likewise, mn_ceiling_recorded()
 */
struct mn_hold {
	bool taken;
	bool standing;
	kuid_t starter;
	struct sock *socket;
	u32 portid;
	pid_t client;
	bool (*notify)(const struct mn_hold *hold);
	bool notified;
	bool unconfirmed;
	unsigned long notified_at;
	unsigned long read_at;
	u64 unread_id;
	u64 started;
	u32 trackers;
	u32 keys;
	u32 overhead;
	u64 first_epoch;
	u64 closed_epoch;
	u64 open_epoch;
	u64 missed_before[MN_NR_TRACKERS][MN_NR_CAUSES];
	u64 recorded_before[MN_NR_TRACKERS];
};

extern struct mn_hold mn_holds[MN_MAX_HOLDS];

struct mn_hold *mn_hold_unused(void);
struct mn_hold *mn_hold_of(const struct sock *socket);
unsigned int mn_holds_count(void);
void mn_holds_configure(void);
void mn_holds_flush(void);
void mn_hold_step_epoch(struct mn_hold *hold);
u64 mn_holds_mark(void);
u64 mn_holds_epoch_floor(u64 epoch);

/* In any context. Without mn_lock, it may include a hold that is ending. */
u16 mn_holds_since(u64 epoch);

static inline struct mn_hold *mn_hold_standing(void)
{
	return mn_hold_of(NULL);
}

static inline unsigned int mn_hold_index(const struct mn_hold *hold)
{
	return hold - mn_holds;
}

static inline u16 mn_hold_bit(const struct mn_hold *hold)
{
	return BIT(mn_hold_index(hold));
}

static inline bool mn_hold_is_scoped(const struct mn_hold *hold)
{
	return mn_scope_kind(mn_hold_index(hold)) != MN_SCOPE_SYSTEM;
}

#define mn_for_each_hold(hold) \
	for (hold = mn_holds; hold < mn_holds + MN_MAX_HOLDS; hold++)

#endif
