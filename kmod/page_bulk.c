// SPDX-License-Identifier: GPL-2.0
/* Bulk page allocation, which fires the tracepoint only when it falls back to one page. */

#include <linux/bitmap.h>
#include <linux/mm.h>

#include "compat.h"
#include "hook.h"
#include "page.h"
#include "shadow.h"

/* Beyond this many array slots, a page with no record is taken to be new. */
#define KNOWN_ELEMENTS 1024

struct bulk_call {
	struct mn_probed_call probed;
	struct list_head *list;
	struct page **array;
	DECLARE_BITMAP(prefilled, KNOWN_ELEMENTS);
};

static bool bulk_called(struct pt_regs *regs, void *data)
{
	const gfp_t gfp = (__force gfp_t)mn_kprobe_argument(regs, 0);
	const int nr = mn_kprobe_argument(regs, 3);
	struct bulk_call *bulk = data;
	int i;

	if (!mn_probed_call_begin(&bulk->probed, regs, gfp, max(nr, 0)))
		return false;
	bulk->probed.call.named = mn_kprobe_argument(regs, 1);
	bulk->list = MN_PAGE_BULK_HAS_LIST ? (void *)mn_kprobe_argument(regs, 4) : NULL;
	bulk->array = (void *)mn_kprobe_argument(regs, 4 + MN_PAGE_BULK_HAS_LIST);

	for (i = 0; bulk->array && i < min(nr, KNOWN_ELEMENTS); i++)
		__assign_bit(i, bulk->prefilled, bulk->array[i]);
	return true;
}

/* One that has a record came by the tracepoint. */
static void count_bulk_page(const struct bulk_call *bulk, const struct page *page)
{
	if (!mn_record_has_cohort(mn_page_record(page)))
		mn_probed_call_end(&bulk->probed, page_to_pfn(page), 1);
}

static void bulk_returned(unsigned long nr_populated, void *data)
{
	const struct bulk_call *bulk = data;
	const struct list_head *link = bulk->list;
	unsigned long i;

	for (i = 0; i < nr_populated; i++) {
		if (link) {
			link = link->next;
			count_bulk_page(bulk, list_entry(link, struct page, lru));
		} else if (i >= KNOWN_ELEMENTS || !test_bit(i, bulk->prefilled)) {
			count_bulk_page(bulk, bulk->array[i]);
		}
	}
}

struct mn_kprobe mn_page_bulk_kprobe = {
	.symbol = MN_PAGE_BULK_SYMBOL,
	.on_call = bulk_called,
	.on_return = bulk_returned,
	.data_size = sizeof(struct bulk_call),
};
