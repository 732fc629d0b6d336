/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family, which uapi/memnode.h describes. */
#ifndef MN_NETLINK_H
#define MN_NETLINK_H

#include <net/genetlink.h>

#include "hold.h"

extern struct genl_family mn_family;

int mn_netlink_init(void);
void mn_netlink_exit(void);

int mn_netlink_permit(const struct sk_buff *request, struct netlink_ext_ack *extack);
struct mn_hold *mn_netlink_lock_hold(const struct sk_buff *request, const struct nlmsghdr *header,
				     struct netlink_ext_ack *extack);

static inline int mn_put_u64(struct sk_buff *skb, enum memnode_attr type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, MEMNODE_A_PAD);
}

#endif
