// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints see only the hugetlb pool grow and shrink. A fault takes a page from
 * it unseen, which counts here as a flush of the pool and an allocation by the task.
 */

#include <linux/hugetlb.h>
#include <linux/mempolicy.h>
#include <linux/mm.h>

#include "compat.h"
#include "hook.h"
#include "page.h"
#include "shadow.h"

#ifdef CONFIG_HUGETLB_PAGE

#define PAGES MEMNODE_TRACKER_PAGES

struct fault {
	struct mn_probed_call probed;
	struct vm_area_struct *vma;
};

/* The kernel's own function for this needs symbols that are not exported. */
static gfp_t gfp_of(struct hstate *hstate)
{
	return __GFP_COMP | (hstate_is_gigantic(hstate) ? GFP_HIGHUSER : GFP_HIGHUSER_MOVABLE);
}

static bool hugetlb_alloc_called(struct pt_regs *regs, void *data)
{
	struct fault *fault = data;
	struct hstate *hstate;

	fault->vma = (void *)mn_kprobe_argument(regs, 0);
	hstate = hstate_vma(fault->vma);
	if (!mn_probed_call_begin(&fault->probed, regs, gfp_of(hstate),
				  pages_per_huge_page(hstate)))
		return false;
	fault->probed.call.order = huge_page_order(hstate);
	return true;
}

/* The caller still holds the lock that keeps the mapping and its policy. */
static int named_node(const struct fault *fault, int home)
{
#ifdef CONFIG_NUMA
	if (mn_policy_chose(fault->vma->vm_policy, numa_node_id(), home))
		return home;
#endif
	return MN_FROM_POOL;
}

static void hugetlb_alloc_returned(unsigned long result, void *data)
{
	struct folio *folio = (void *)result;
	struct fault *fault = data;
	struct mn_cpubuf *buf;
	unsigned long flags;

	if (IS_ERR_OR_NULL(folio))
		return;
	buf = mn_cpubuf_try_enter(&flags);
	if (buf) {
		mn_hugetlb_leave_pool(buf, folio);
		mn_cpubuf_exit(buf, flags);
	}
	fault->probed.call.named = named_node(fault, folio_nid(folio));
	mn_probed_call_end(&fault->probed, folio_pfn(folio), folio_nr_pages(folio));
}

struct mn_kprobe mn_hugetlb_alloc_kprobe = {
	.symbol = MN_HUGETLB_ALLOC_SYMBOL,
	.on_call = hugetlb_alloc_called,
	.on_return = hugetlb_alloc_returned,
	.data_size = sizeof(struct fault),
};

/* All of a huge page's records are alike, so its first will do. */
static bool belongs_to_pool(u32 record)
{
	return mn_record_has_cohort(record) &&
	       (mn_origin_of(mn_cohort_of(record))->key.flags & MEMNODE_ORIGIN_F_POOL_REFILL);
}

/* A new page comes here too, on its way into the pool. */
static bool hugetlb_free_called(struct pt_regs *regs, void *data)
{
	struct mn_free_call call = mn_free_call(mn_kprobe_caller(regs), PAGES, mn_kprobe_context());
	struct folio *folio = (void *)mn_kprobe_argument(regs, 0);
	unsigned long flags;
	struct mn_cpubuf *buf = mn_cpubuf_enter(&flags, PAGES, folio_nr_pages(folio));

	if (!buf)
		return false;
	call.flags = call.flags ?: mn_page_free_cause(&folio->page);
	if (!belongs_to_pool(mn_page_record(&folio->page)))
		mn_pages_freed(buf, call, folio_pfn(folio), folio_nr_pages(folio),
			       MN_RECORD_COUNTED);
	mn_cpubuf_exit(buf, flags);
	return true;
}

struct mn_kprobe mn_hugetlb_free_kprobe = {
	.symbol = MN_HUGETLB_FREE_SYMBOL,
	.on_call = hugetlb_free_called,
};

/* @folio is about to be someone's. If the pool's growth was seen, that ends here. */
void mn_hugetlb_leave_pool(struct mn_cpubuf *buf, struct folio *folio)
{
	const struct mn_free_call call = {
		0, PAGES, MEMNODE_CONTEXT_TASK, MEMNODE_ROW_F_POOL_FLUSH
	};

	if (mn_record_has_cohort(mn_page_record(&folio->page)))
		mn_pages_freed(buf, call, folio_pfn(folio), folio_nr_pages(folio), 0);
}

#endif
