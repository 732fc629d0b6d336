// SPDX-License-Identifier: GPL-2.0
/* Bulk page allocation, which fires the tracepoint only when it falls back to one page. */

#include <linux/bitmap.h>
#include <linux/mm.h>

#include "compat.h"
#include "hook.h"
#include "page.h"
#include "shadow.h"

/* Beyond this many array slots, a page with no record is taken to be new. */
#define KNOWN_SLOTS 1024

struct bulk_call {
	struct mn_hooked_call hooked;
	struct list_head *list;
	struct page **array;
	DECLARE_BITMAP(prefilled, KNOWN_SLOTS);
};

static bool on_call(struct pt_regs *regs, void *data)
{
	const gfp_t gfp = (__force gfp_t)mn_hook_argument(regs, 0);
	const int nr = mn_hook_argument(regs, 3);
	struct bulk_call *bulk = data;
	int i;

	if (!mn_hooked_call_begin(&bulk->hooked, regs, gfp, max(nr, 0)))
		return false;
	bulk->hooked.call.named = mn_hook_argument(regs, 1);
	bulk->list = MN_PAGE_BULK_HAS_LIST ? (void *)mn_hook_argument(regs, 4) : NULL;
	bulk->array = (void *)mn_hook_argument(regs, 4 + MN_PAGE_BULK_HAS_LIST);

	for (i = 0; bulk->array && i < min(nr, KNOWN_SLOTS); i++)
		__assign_bit(i, bulk->prefilled, bulk->array[i]);
	return true;
}

/* One that has a record came by the tracepoint. */
static void record_page(const struct bulk_call *bulk, const struct page *page)
{
	if (!mn_record_is_live(mn_page_record(page)))
		mn_hooked_call_end(&bulk->hooked, page_to_pfn(page), 1);
}

static void on_return(unsigned long nr_populated, void *data)
{
	const struct bulk_call *bulk = data;
	const struct list_head *link = bulk->list;
	unsigned long i;

	for (i = 0; i < nr_populated; i++) {
		if (link) {
			link = link->next;
			record_page(bulk, list_entry(link, struct page, lru));
		} else if (i >= KNOWN_SLOTS || !test_bit(i, bulk->prefilled)) {
			record_page(bulk, bulk->array[i]);
		}
	}
}

struct mn_hook mn_page_bulk_hook = {
	.symbol = MN_PAGE_BULK_SYMBOL,
	.on_call = on_call,
	.on_return = on_return,
	.data_size = sizeof(struct bulk_call),
};
