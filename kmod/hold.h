/* SPDX-License-Identifier: GPL-2.0 */
/* Taking and releasing holds, which starts and stops all the rest. */
#ifndef MN_HOLD_H
#define MN_HOLD_H

#include "core/holds.h"

/* The members are as in struct mn_hold. */
struct mn_hold_request {
	u32 portid;
	bool (*notify)(const struct mn_hold *hold);
	u32 trackers;
	u32 keys;
	u32 overhead;
	struct mn_scope_request scope;
};

int mn_hold_take(struct sock *socket, const struct mn_hold_request *request,
		 struct netlink_ext_ack *extack);
int mn_hold_detach(struct mn_hold *hold, kuid_t starter, struct netlink_ext_ack *extack);
int mn_hold_autostart(const struct mn_hold_request *request);
void mn_hold_release(struct mn_hold *hold);
void mn_holds_release_closed(u32 portid);
void mn_hold_window(struct mn_hold *hold, bool access_only);
u64 mn_hold_missed(const struct mn_hold *hold, enum memnode_tracker tracker, enum mn_cause cause);

#endif
