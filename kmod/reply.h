/* SPDX-License-Identifier: GPL-2.0 */
/* The replies to STATUS_GET, SAMPLE and WINDOW. They need mn_lock. */
#ifndef MN_REPLY_H
#define MN_REPLY_H

#include "netlink.h"

bool mn_notify_crowded(const struct mn_hold *hold);
int mn_reply_status(struct genl_info *info);
int mn_reply_sample(struct genl_info *info, struct mn_hold *hold);
int mn_reply_window(struct genl_info *info, struct mn_hold *hold);

#endif
