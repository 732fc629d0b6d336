/* SPDX-License-Identifier: GPL-2.0 */
/* Holds: what each client wants tracked, and its window. */
#ifndef MN_HOLD_H
#define MN_HOLD_H

#include <linux/mutex.h>
#include <linux/uidgid.h>

#include "missed.h"
#include "scope.h"

#define MN_ALL_TRACKERS	(2 * BIT(MEMNODE_TRACKER_ACCESS) - 1)
#define MN_ALL_KEYS	(2 * MEMNODE_KEY_MOVE_CAUSE - 1)

/**
 * struct mn_hold - one client's hold; its index is its slot, and its bit in every audience
 * @taken: else the slot is free, or about to be
 * @standing: it has no socket and no windows
 * @starter: the user who made it the standing one
 * @socket: the client's, with a reference
 * @portid: the socket's
 * @client: the process that took it; 0 once it is standing
 * @notify: the client wants to hear of crowded tables
 * @notified: it has, and has not confirmed a dump since
 * @unconfirmed: it has been sent rows that it may yet discard
 * @read_at: jiffies of its last round of a dump
 * @unread_id: it has never been sent a row with this id or a greater one
 * @started: when its first window opened, in nanoseconds
 * @trackers: bits of enum memnode_tracker
 * @keys: enum memnode_key
 * @first_epoch: in which its first window opened; 0 until then. Probes read it.
 * @closed_epoch: in which the window that was closed last had opened
 * @open_epoch: in which the current window opened
 * @missed_before: the counters when its first window opened
 */
struct mn_hold {
	bool taken;
	bool standing;
	kuid_t starter;
	struct sock *socket;
	u32 portid;
	pid_t client;
	bool notify;
	bool notified;
	bool unconfirmed;
	unsigned long read_at;
	u64 unread_id;
	u64 started;
	u32 trackers;
	u32 keys;
	u64 first_epoch;
	u64 closed_epoch;
	u64 open_epoch;
	u64 missed_before[MN_NR_TRACKERS][MN_NR_CAUSES];
};

struct mn_hold_request {
	u32 portid;
	bool notify;
	u32 trackers;
	u32 keys;
	struct mn_scope_request scope;
};

/*
 * Covers the holds, starting and stopping, and every removal from the store.
 * Taken before the CPU hotplug lock, and never by a probe.
 */
extern struct mutex mn_lock;
extern struct mn_hold mn_holds[MN_MAX_HOLDS];

/* These need mn_lock. */
int mn_hold_take(struct sock *socket, const struct mn_hold_request *request,
		 struct netlink_ext_ack *extack);
void mn_hold_release(struct mn_hold *hold);
struct mn_hold *mn_hold_of(const struct sock *socket);
int mn_hold_detach(struct mn_hold *hold, kuid_t starter, struct netlink_ext_ack *extack);
int mn_hold_autostart(const struct mn_hold_request *request);
struct mn_hold *mn_hold_standing(void);
void mn_hold_next_window(struct mn_hold *hold);
u64 mn_hold_missed(const struct mn_hold *hold, enum memnode_tracker tracker, enum mn_cause cause);
unsigned int mn_holds_count(void);
u64 mn_holds_epoch_floor(u64 epoch);
u32 mn_holds_keys(enum memnode_tracker tracker);
void mn_holds_flush(void);
u64 mn_holds_mark(void);

/* This takes it. */
void mn_holds_release_closed(u32 portid);

/* In any context. Without mn_lock, it may include a hold that is ending. */
u16 mn_holds_since(u64 epoch);

static inline unsigned int mn_hold_index(const struct mn_hold *hold)
{
	return hold - mn_holds;
}

#define mn_for_each_hold(hold) \
	for (hold = mn_holds; hold < mn_holds + MN_MAX_HOLDS; hold++)

#endif
