// SPDX-License-Identifier: GPL-2.0
/* Ranges that are taken from the free lists by address: CMA, gigantic pages, virtio-mem. */

#include <linux/log2.h>
#include <linux/mm.h>

#include "compat.h"
#include "hook.h"
#include "page.h"

struct contig_call {
	struct mn_probed_call probed;
	unsigned long pfn, nr;
};

static bool contig_called(struct pt_regs *regs, void *data)
{
	const gfp_t gfp = (__force gfp_t)mn_kprobe_argument(regs, 3);
	struct contig_call *contig = data;

	contig->pfn = mn_kprobe_argument(regs, 0);
	contig->nr = mn_kprobe_argument(regs, 1) - contig->pfn;
	if (!mn_probed_call_begin(&contig->probed, regs, gfp, contig->nr))
		return false;
	contig->probed.call.order = order_base_2(contig->nr);
	contig->probed.call.named = pfn_to_nid(contig->pfn);
	return true;
}

static void contig_returned(unsigned long error, void *data)
{
	const struct contig_call *contig = data;

	if (!(int)error)
		mn_probed_call_end(&contig->probed, contig->pfn, contig->nr);
}

struct mn_kprobe mn_contig_kprobe = {
	.symbol = MN_CONTIG_SYMBOL,
	.on_call = contig_called,
	.on_return = contig_returned,
	.data_size = sizeof(struct contig_call),
};
