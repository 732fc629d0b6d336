/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's own functions have to do with memory, by name. */
#ifndef MN_ROLES_H
#define MN_ROLES_H

#include <linux/types.h>

enum mn_role {
	MN_ROLE_ALLOCATOR	= 1 << 0,	/* or a wrapper: never the site */
	MN_ROLE_PAGE_POOL	= 1 << 1,	/* fills page_pool or the hugetlb pool */
	MN_ROLE_SKB_POOL	= 1 << 2,	/* its bulk calls are the NAPI cache's */
	MN_ROLE_RCU		= 1 << 3,	/* runs deferred frees */
};

/* What the kernel is doing, in a role's upper bits. Of a stack, the innermost counts. */
enum mn_activity {
	MN_ACTIVITY_EXIT	= 1 << 4,
	MN_ACTIVITY_KSM		= 2 << 4,
	MN_ACTIVITY_COLLAPSE	= 3 << 4,
	MN_ACTIVITY_BALANCING	= 4 << 4,
	MN_ACTIVITY_REQUEST	= 5 << 4,	/* migration that user space asked for */
	MN_ACTIVITY_COMPACTION	= 6 << 4,
	MN_ACTIVITY_RECLAIM	= 7 << 4,
};

#define MN_ACTIVITY_MASK 0xf0

u8 mn_role_of(const char *symbol);

#endif
