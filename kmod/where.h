/* SPDX-License-Identifier: GPL-2.0 */
/* WHERE_GET: the nodes of a file's cached pages. It needs no hold. */
#ifndef MN_WHERE_H
#define MN_WHERE_H

#include <linux/netlink.h>

int mn_where_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mn_where_done(struct netlink_callback *cb);

#endif
