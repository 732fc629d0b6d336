/* SPDX-License-Identifier: GPL-2.0 */
/* Small pages that are copied into a transparent huge page. */
#ifndef MN_COLLAPSE_H
#define MN_COLLAPSE_H

#include "compat.h"
#include "page.h"

void mn_collapses_forget(void);
void mn_collapse_probe_isolate(MN_ISOLATE_PARAMETERS());

/* These run in a lane. */
bool mn_collapse_begin(const struct page *huge, struct mn_page_call call);
void mn_collapse_note_free(struct mn_cpubuf *buf, unsigned long ip, struct page *page,
			   unsigned int order);

/* In khugepaged or in MADV_COLLAPSE, but not in the reclaim that these may enter. */
static __always_inline bool mn_may_be_collapse(struct mn_free_call call)
{
	return call.context == MEMNODE_CONTEXT_TASK && !(current->flags & PF_MEMALLOC) &&
	       ((current->flags & PF_KTHREAD) || call.flags == MEMNODE_ROW_F_RECLAIMED);
}

#endif
