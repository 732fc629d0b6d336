/* SPDX-License-Identifier: GPL-2.0 */
/* What the page tracker shares with its hooks. */
#ifndef MN_PAGE_H
#define MN_PAGE_H

#include "count.h"
#include "stack.h"

/**
 * struct mn_page_call - one call that allocated pages
 * @stack: the caller's
 * @gfp: the request's flags
 * @named: the node that was asked for, NUMA_NO_NODE if that is not known, or MN_FROM_POOL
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

/* A call whose pages are known only when it returns. */
struct mn_probed_call {
	struct mn_page_call call;
	u32 frames_generation;
};

/* These enter a lane themselves. */
bool mn_probed_call_begin(struct mn_probed_call *probed, struct pt_regs *regs, gfp_t gfp,
			  unsigned long nr);
void mn_probed_call_end(const struct mn_probed_call *probed, unsigned long pfn, unsigned long nr);

/* These run in one. */
struct mn_origin_key mn_page_origin(struct mn_cpubuf *buf, struct mn_page_call call,
				    const struct page *page);
void mn_pages_freed(struct mn_cpubuf *buf, struct mn_free_call call, unsigned long pfn,
		    unsigned long nr, u32 afterwards);
void mn_hugetlb_leave_pool(struct mn_cpubuf *buf, struct folio *folio);
void mn_records_set(u32 *records, unsigned long nr, u32 record);
void mn_records_move(struct mn_cpubuf *buf, const struct mn_move *move, u32 *to, u32 *from,
		     unsigned long nr);

#endif
