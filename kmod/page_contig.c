// SPDX-License-Identifier: GPL-2.0
/* Ranges that are taken from the free lists by address: CMA, gigantic pages, virtio-mem. */

#include <linux/log2.h>
#include <linux/mm.h>

#include "compat.h"
#include "hook.h"
#include "page.h"

struct contig_call {
	struct mn_hooked_call hooked;
	unsigned long pfn, nr;
};

static bool on_call(struct pt_regs *regs, void *data)
{
	const gfp_t gfp = (__force gfp_t)mn_hook_argument(regs, 3);
	struct contig_call *contig = data;

	contig->pfn = mn_hook_argument(regs, 0);
	contig->nr = mn_hook_argument(regs, 1) - contig->pfn;
	if (!mn_hooked_call_begin(&contig->hooked, regs, gfp, contig->nr))
		return false;
	contig->hooked.call.order = order_base_2(contig->nr);
	contig->hooked.call.named = pfn_to_nid(contig->pfn);
	return true;
}

static void on_return(unsigned long error, void *data)
{
	const struct contig_call *contig = data;

	if (!(int)error)
		mn_hooked_call_end(&contig->hooked, contig->pfn, contig->nr);
}

struct mn_hook mn_contig_hook = {
	.symbol = MN_CONTIG_SYMBOL,
	.on_call = on_call,
	.on_return = on_return,
	.data_size = sizeof(struct contig_call),
};
