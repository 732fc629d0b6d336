/* SPDX-License-Identifier: GPL-2.0 */
/* What the page tracker shares with its hooks. Runs in a lane. */
#ifndef MN_PAGE_H
#define MN_PAGE_H

#include "stack.h"

/**
 * struct mn_page_call - one call that allocated pages
 * @stack: from mn_page_stack()
 * @gfp: the request's flags
 * @order: of each allocation
 * @migratetype: the kernel's number for it
 * @named: the node that was asked for, or NUMA_NO_NODE if that is not known
 * @context: in which it was made
 */
struct mn_page_call {
	union mn_stack stack;
	gfp_t gfp;
	unsigned int order;
	int migratetype;
	int named;
	enum memnode_context context;
};

union mn_stack mn_page_stack(struct mn_lane *lane, unsigned long first_ip,
			     enum memnode_context context);
void mn_page_allocated(struct mn_lane *lane, const struct mn_page_call *call,
		       const struct page *page);

#endif
