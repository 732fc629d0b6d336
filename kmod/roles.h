/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's own functions have to do with memory, by name. */
#ifndef MN_ROLES_H
#define MN_ROLES_H

#include <linux/types.h>

enum mn_role {
	MN_ROLE_ALLOCATOR	= 1 << 0,	/* or a wrapper: never the site */
	MN_ROLE_PAGE_POOL	= 1 << 1,
	MN_ROLE_SKB_POOL	= 1 << 2,	/* its bulk calls are the NAPI cache's */
	MN_ROLE_RCU		= 1 << 3,	/* runs deferred frees */
};

u8 mn_role_of(const char *symbol);

#endif
