/* SPDX-License-Identifier: GPL-2.0 */
/* What the page tracker shares with its hooks. Runs in a lane. */
#ifndef MN_PAGE_H
#define MN_PAGE_H

#include "stack.h"

/**
 * struct mn_page_call - one call that allocated pages
 * @stack: from mn_page_stack()
 * @gfp: the request's flags
 * @named: the node that was asked for, or NUMA_NO_NODE if that is not known
 * @order: of each allocation
 * @migratetype: the kernel's number for it
 * @context: the enum memnode_context in which it was made
 *
 * It fits in two registers.
 */
struct mn_page_call {
	union mn_stack stack;
	gfp_t gfp;
	s16 named;
	u8 order;
	u8 migratetype : 4;
	u8 context : 4;
};

union mn_stack mn_page_stack(struct mn_lane *lane, unsigned long first_ip,
			     enum memnode_context context);
void mn_page_allocated(struct mn_lane *lane, struct mn_page_call call, const struct page *page);

#endif
