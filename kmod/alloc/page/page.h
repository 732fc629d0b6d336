/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the page tracker share. */
#ifndef MN_PAGE_H
#define MN_PAGE_H

#include "compat.h"
#include "core/count.h"
#include "core/stack/stack.h"
#include "lib/kprobe.h"

/**
 * struct mn_page_call - one call that allocated pages
 * @stack: the caller's
 * @gfp: the request's flags
 * @named: the node that was asked for, NUMA_NO_NODE if that is not known, or MN_FROM_POOL
 * @order: of each allocation
 * @thinning: as in struct mn_origin_key
 * @migratetype: the kernel's number for it
 * @context: the enum memnode_context in which it was made
 *
 * It fits in two registers.
 */
struct mn_page_call {
	union mn_stack stack;
	gfp_t gfp;
	s16 named;
	u8 order : 5;
	u8 thinning : 3;
	u8 migratetype : 4;
	u8 context : 4;
};

/* A call whose pages are known only when it returns. */
struct mn_probed_call {
	struct mn_page_call call;
	u32 frames_generation;
};

extern struct mn_kprobe mn_page_bulk_kprobe, mn_contig_kprobe;
extern struct mn_kprobe mn_hugetlb_alloc_kprobe, mn_hugetlb_free_kprobe;
extern struct mn_kprobe mn_mapper_kprobe, mn_migrate_kprobe, mn_collapse_kprobe;

/* These two enter the CPU's buffer themselves. */
bool mn_probed_call_begin(struct mn_probed_call *probed, struct pt_regs *regs, gfp_t gfp,
			  unsigned long nr);
void mn_probed_call_end(const struct mn_probed_call *probed, unsigned long pfn, unsigned long nr);

unsigned int mn_page_stack_parts(const struct mn_cpubuf *buf);
struct mn_origin_key mn_page_origin(struct mn_cpubuf *buf, struct mn_page_call call,
				    const struct page *page);
void mn_pages_freed(struct mn_cpubuf *buf, struct mn_free_call call, unsigned long pfn,
		    unsigned long nr, u32 afterwards);
void mn_hugetlb_leave_pool(struct mn_cpubuf *buf, struct folio *folio);
void mn_records_set(u32 *records, unsigned long nr, u32 record);
void mn_records_move(struct mn_cpubuf *buf, const struct mn_move *move, u32 *to, u32 *from,
		     unsigned long nr);

void mn_mappers_forget(void);
void mn_mappers_forget_hold(unsigned int hold);
const char *mn_mappers_gap(void);

void mn_mapper_add(struct mn_mapper *mapper, const struct mn_cpubuf *buf,
		   const struct vm_area_struct *vma);

void mn_collapses_forget(void);
void mn_collapse_probe_isolate(MN_ISOLATE_PARAMETERS());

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
