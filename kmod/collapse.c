// SPDX-License-Identifier: GPL-2.0
/*
 * A collapse calls no function with both the old page and the new. It is followed in
 * three steps of one task, which is khugepaged or a caller of MADV_COLLAPSE:
 *
 * 1. It allocates the huge page. If it frees that again, it has failed.
 * 2. It unlinks a page table, which tells the process.
 * 3. It isolates the anonymous pages in that table, or it frees a file's pages.
 *    The record of each moves to its place in the huge page.
 *
 * The rest of the huge page is new memory of that process: parts that were never
 * touched, and copies of pages that stay in use, as after a fork. For a file, step 2
 * comes once for each process that maps it, and on older kernels after step 3.
 */

#include <linux/memory_hotplug.h>
#include <linux/mm.h>

#include "collapse.h"
#include "hook.h"
#include "mapper.h"
#include "page.h"
#include "shadow.h"

#define PAGES MEMNODE_TRACKER_PAGES

/* Of enum scan_result, which is private but in the tracepoints' format. */
#define SCAN_SUCCEED 1

/**
 * struct collapse - the last one that a task began; only that task uses it
 * @task: only to be compared
 * @pfn: of the huge page
 * @order: likewise
 * @record: what its pages have until a small one takes their place
 * @table: the page table of anonymous memory, between steps 2 and 3
 * @mapper: all 0 until step 2
 */
struct collapse {
	const struct task_struct *task;
	unsigned long pfn;
	unsigned int order;
	u32 record;
	pte_t *table;
	struct mn_mapper mapper;
};

/*
 * Nothing shows the end of a collapse, so a new task takes the oldest entry. With more
 * tasks at once, a collapse counts as an allocation and frees that are reclaimed.
 */
static struct collapse collapses[32];
static atomic_t nr_taken;

static struct collapse *current_collapse(void)
{
	const unsigned int nr = min_t(u32, atomic_read(&nr_taken), ARRAY_SIZE(collapses));
	unsigned int i;

	for (i = 0; i < nr; i++)
		if (READ_ONCE(collapses[i].task) == current)
			return &collapses[i];
	return NULL;
}

/* No probe may be running. */
void mn_collapses_forget(void)
{
	memset(collapses, 0, sizeof(collapses));
	atomic_set(&nr_taken, 0);
}

/* @huge has just been counted as the current task's. */
void mn_collapse_begin(const struct page *huge, unsigned int order)
{
	const u32 *record = mn_shadow_record(page_to_pfn(huge));
	struct collapse *collapse = current_collapse();

	if (!record)
		return;
	if (!collapse)
		collapse = &collapses[(u32)atomic_fetch_inc(&nr_taken) % ARRAY_SIZE(collapses)];
	*collapse = (struct collapse) { current, page_to_pfn(huge), order, READ_ONCE(*record) };
}

/*
 * The records of @nr pages from @offset in the huge page, if all still wait for a small
 * one. That also fails for an entry that is stale, or that another task is taking.
 */
static u32 *vacant_records(const struct collapse *collapse, unsigned long offset, unsigned long nr)
{
	const unsigned long pfn = READ_ONCE(collapse->pfn) + offset;
	const u32 record = READ_ONCE(collapse->record);
	u32 *records = mn_shadow_record(pfn);

	if (!records || !mn_record_is_live(record) || mn_shadow_span(pfn, nr) != nr ||
	    READ_ONCE(*records) != record || mn_record_run(records, nr, record) != nr)
		return NULL;
	return records;
}

static void move_in(struct mn_lane *lane, const struct collapse *collapse, struct page *page,
		    unsigned long offset, unsigned long nr)
{
	const struct mn_move move = {
		collapse->mapper, MEMNODE_MOVE_COLLAPSE, page_to_nid(page), pfn_to_nid(collapse->pfn)
	};
	u32 *from = mn_shadow_record(page_to_pfn(page));
	u32 *to = vacant_records(collapse, offset, nr);

	if (from && to)
		mn_records_move(lane, &move, to, from, nr);
}

/* For each page that the current task frees while mn_may_be_collapse(). */
void mn_collapse_note_free(struct mn_lane *lane, unsigned long ip, struct page *page,
			   unsigned int order)
{
	const struct collapse *collapse = current_collapse();
	struct folio *folio = page_folio(page);
	const unsigned long nr = BIT(order);
	u32 *records;

	/* It also drains LRU batches, and frees page tables. */
	if (!collapse || order > collapse->order || folio_test_anon(folio) ||
	    mn_stack_activity(mn_stack_capture(lane, ip, MEMNODE_CONTEXT_TASK,
					       MN_STACK_INNER_ROLES, 0)) != MN_ACTIVITY_COLLAPSE)
		return;

	if (page_to_pfn(page) != collapse->pfn) {
		if (folio_test_uptodate(folio))
			move_in(lane, collapse, page, folio->index % BIT(collapse->order), nr);
		return;
	}
	records = vacant_records(collapse, 0, nr);
	if (records) {
		mn_records_retract(records, nr);
		memset32(records, MN_RECORD_COUNTED, nr);
	}
}

#ifdef CONFIG_TRANSPARENT_HUGEPAGE

/* Count the huge page for its process, in place of the task that allocated it. */
static void hand_over(struct mn_lane *lane, struct collapse *collapse, u32 user_site)
{
	const unsigned long nr = BIT(collapse->order);
	u32 *records = vacant_records(collapse, 0, nr);
	struct mn_slot slot = { .cause = MN_NOT_MISSED };
	struct mn_origin_key origin;

	if (!records || !collapse->mapper.pid)
		return;
	origin = mn_origin_of(mn_cohort_of(collapse->record))->key;
	origin.audience = (mn_unscoped_holds(lane) | collapse->mapper.scopes) &
			  lane->config.holds[PAGES];
	origin.user_site = user_site;
	if (lane->config.keys[PAGES] & MN_OWNER_KEYS)
		origin.owner = mn_owner_of_pid(lane, collapse->mapper.pid,
					       mn_claim(lane, origin.audience));
	/* The task may have changed nodes since step 1. */
	origin.reason = origin.home != lane->node ? MEMNODE_REASON_REQUESTED : 0;

	mn_slot_open_alloc(lane, &slot, &origin);
	slot.count = nr;
	mn_slot_flush(&slot);
	mn_records_retract(records, nr);
	memset32(records, slot.object.record, nr);
	collapse->record = slot.object.record;
}

static bool on_unlink(struct pt_regs *regs, void *data)
{
	struct vm_area_struct *vma = (void *)mn_hook_argument(regs, 0);
	const unsigned long address = mn_hook_argument(regs, 1);
	struct collapse *collapse = current_collapse();
	struct mn_lane *lane;
	unsigned long flags;
	bool had_mapper;

	lane = collapse ? mn_lane_try_enter(&flags) : NULL;
	if (!lane)
		return false;
	had_mapper = collapse->mapper.pid;
	mn_mapper_add(&collapse->mapper, lane, vma);
	if (vma_is_anonymous(vma))
		collapse->table = pte_offset_kernel((pmd_t *)mn_hook_argument(regs, 2), address);
	else if (!had_mapper)
		hand_over(lane, collapse, 0);
	mn_lane_exit(lane, flags);
	return true;
}

struct mn_hook mn_collapse_hook = {
	.symbol = "pmdp_collapse_flush",
	.on_call = on_unlink,
};

/* NULL for a hole, and for the zero page. */
static struct page *page_at(pte_t *entry)
{
	const pte_t pte = ptep_get(entry);
	struct page *page = pte_present(pte) ? pfn_to_online_page(pte_pfn(pte)) : NULL;

	return page && PageAnon(page) ? page : NULL;
}

/* A huge page that is smaller than its table takes the part that has the folio of @last. */
static pte_t *first_entry(const struct collapse *collapse, pte_t *table, struct page *last)
{
	unsigned int i = PTRS_PER_PTE;

	while (--i) {
		struct page *page = page_at(&table[i]);

		if (page && page_folio(page) == page_folio(last))
			break;
	}
	return table + ALIGN_DOWN(i, BIT(collapse->order));
}

/* That of the first page that has one. */
static u32 user_site_in(pte_t *entries, unsigned long nr)
{
	for (; nr; nr--) {
		const struct page *page = page_at(entries++);
		const u32 *at = page ? mn_shadow_record(page_to_pfn(page)) : NULL;
		const u32 record = at ? READ_ONCE(*at) : 0;

		if (mn_record_is_live(record))
			return mn_origin_of(mn_cohort_of(record))->key.user_site;
	}
	return 0;
}

/* A page is not marked exclusive again merely because the other process has gone. */
static bool is_mapped_once(struct page *page)
{
	return PageCompound(page) ? PageAnonExclusive(page) : !atomic_read(&page->_mapcount);
}

/* The table is locked, and so are its pages. Only a machine check can stop the copy now. */
void mn_collapse_probe_isolate(void *data, MN_ISOLATE_PARAMETERS)
{
	struct collapse *collapse = current_collapse();
	pte_t *entries = collapse ? xchg(&collapse->table, NULL) : NULL;
	unsigned long flags, i;
	struct mn_lane *lane;

	if (!entries || status != SCAN_SUCCEED || !last)
		return;
	entries = first_entry(collapse, entries, (struct page *)last);
	lane = mn_lane_enter(&flags, PAGES, BIT(collapse->order));
	if (!lane)
		return;
	hand_over(lane, collapse, user_site_in(entries, BIT(collapse->order)));
	mn_lane_exit(lane, flags);

	/* One page at a time, so that interrupts are not off for all of them. */
	for (i = 0; i < BIT(collapse->order); i++) {
		struct page *page = page_at(&entries[i]);

		lane = page && is_mapped_once(page) ? mn_lane_enter(&flags, PAGES, 1) : NULL;
		if (!lane)
			continue;
		move_in(lane, collapse, page, i, 1);
		mn_lane_exit(lane, flags);
	}
}

#endif
