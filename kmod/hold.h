/* SPDX-License-Identifier: GPL-2.0 */
/* Holds: what each client wants tracked, and its window. */
#ifndef MN_HOLD_H
#define MN_HOLD_H

#include <linux/mutex.h>

#include "missed.h"
#include "scope.h"

#define MN_ALL_TRACKERS	(2 * BIT(MEMNODE_TRACKER_ACCESS) - 1)
#define MN_ALL_KEYS	(2 * MEMNODE_KEY_LATENCY - 1)

/**
 * struct mn_hold - one client's hold; its index is its slot, and its bit in every audience
 * @socket: the client's, with a reference; NULL in a free slot
 * @portid: the socket's
 * @trackers: bits of enum memnode_tracker
 * @keys: enum memnode_key
 * @first_epoch: in which its first window opened; 0 until then. Probes read it.
 * @closed_epoch: in which the window that was closed last had opened
 * @open_epoch: in which the current window opened
 * @missed_before: the counters when its first window opened
 */
struct mn_hold {
	struct sock *socket;
	u32 portid;
	u32 trackers;
	u32 keys;
	u64 first_epoch;
	u64 closed_epoch;
	u64 open_epoch;
	u64 missed_before[MN_NR_TRACKERS][MN_NR_CAUSES];
};

struct mn_hold_request {
	u32 portid;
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
void mn_hold_next_window(struct mn_hold *hold);
u64 mn_hold_missed(const struct mn_hold *hold, enum memnode_tracker tracker, enum mn_cause cause);
unsigned int mn_holds_count(void);
u64 mn_holds_band(u64 epoch);
u64 mn_holds_mark(void);

/* This takes it. */
void mn_holds_release_closed(u32 portid);

static inline unsigned int mn_hold_slot(const struct mn_hold *hold)
{
	return hold - mn_holds;
}

#endif
