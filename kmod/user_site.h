/* SPDX-License-Identifier: GPL-2.0 */
/* The user code for which the kernel is allocating. Runs in a lane, in task context. */
#ifndef MN_USER_SITE_H
#define MN_USER_SITE_H

#include "lane.h"

u32 mn_user_site_intern(struct mn_cpubuf *buf, u32 quota);

#endif
