// SPDX-License-Identifier: GPL-2.0
/* Allocates the page records in chunks on their own nodes, and follows memory hotplug. */

#include <linux/memory.h>
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>

#include "alloc/page/shadow.h"
#include "core/count.h"
#include "lib/budget.h"

#define CHUNK_BYTES (MN_CHUNK_PAGES * sizeof(u32))

struct mn_shadow __rcu *mn_shadow __read_mostly;

/* For changes to the shadow's shape. Taken inside mn_lock and the hotplug locks. */
static DEFINE_MUTEX(shadow_lock);

#define locked(pointer) rcu_dereference_protected(pointer, lockdep_is_held(&shadow_lock))

static size_t directory_bytes(unsigned long nr_chunks)
{
	return sizeof(struct mn_shadow) + nr_chunks * sizeof(struct mn_chunk);
}

static int grow_directory(unsigned long end_pfn)
{
	const unsigned long nr_chunks = DIV_ROUND_UP(end_pfn, MN_CHUNK_PAGES);
	struct mn_shadow *old = locked(mn_shadow), *new;
	unsigned long index;

	if (old && old->nr_chunks >= nr_chunks)
		return 0;

	new = mn_zalloc(MN_BUDGET_RECORDS, directory_bytes(nr_chunks), NUMA_NO_NODE);
	if (!new)
		return -ENOMEM;
	if (old)
		memcpy(new, old, directory_bytes(old->nr_chunks));
	new->nr_chunks = nr_chunks;
	rcu_assign_pointer(mn_shadow, new);

	if (old) {
		synchronize_rcu();
		for (index = 0; index < old->nr_chunks; index++)
			if (old->chunks[index].used)
				WRITE_ONCE(new->chunks[index].used, old->chunks[index].used);
		mn_free(MN_BUDGET_RECORDS, old, directory_bytes(old->nr_chunks));
	}
	return 0;
}

static int add_chunk(unsigned long index, int node)
{
	struct mn_shadow *shadow = locked(mn_shadow);
	u32 *chunk;

	if (locked(shadow->chunks[index].records))
		return 0;
	chunk = mn_zalloc(MN_BUDGET_RECORDS, CHUNK_BYTES, node);
	if (!chunk)
		return -ENOMEM;
	rcu_assign_pointer(shadow->chunks[index].records, chunk);
	return 0;
}

/* The node of some online page in a chunk, or NUMA_NO_NODE. */
static int chunk_node(unsigned long index)
{
	unsigned long pfn = index << MN_CHUNK_SHIFT;
	const unsigned long end = pfn + MN_CHUNK_PAGES;

	for (; pfn < end; pfn += min_t(unsigned long, MAX_ORDER_NR_PAGES, SZ_2M / PAGE_SIZE)) {
		const struct page *page = pfn_to_online_page(pfn);

		if (page)
			return page_to_nid(page);
	}
	return NUMA_NO_NODE;
}

static int cover_online_memory(void)
{
	unsigned long end_pfn = 0, index;
	int node, err;

	for_each_online_node(node)
		end_pfn = max(end_pfn, node_end_pfn(node));
	if (!mn_budget_affords(totalram_pages() * sizeof(u32)))
		return -ENOMEM;

	err = grow_directory(end_pfn);
	for (index = 0; !err && index << MN_CHUNK_SHIFT < end_pfn; index++) {
		node = chunk_node(index);
		if (node != NUMA_NO_NODE)
			err = signal_pending(current) ? -EINTR : add_chunk(index, node);
		cond_resched();
	}
	return err;
}

static void free_shadow(void)
{
	struct mn_shadow *shadow = locked(mn_shadow);
	unsigned long index;

	if (!shadow)
		return;
	for (index = 0; index < shadow->nr_chunks; index++) {
		mn_free(MN_BUDGET_RECORDS, locked(shadow->chunks[index].records), CHUNK_BYTES);
		cond_resched();
	}
	RCU_INIT_POINTER(mn_shadow, NULL);
	mn_free(MN_BUDGET_RECORDS, shadow, directory_bytes(shadow->nr_chunks));
}

int mn_shadow_start(void)
{
	int err;

	mutex_lock(&shadow_lock);
	err = cover_online_memory();
	if (err)
		free_shadow();
	mutex_unlock(&shadow_lock);
	return err;
}

/* No probe may be running. */
void mn_shadow_stop(void)
{
	mutex_lock(&shadow_lock);
	free_shadow();
	mutex_unlock(&shadow_lock);
}

#define BLOCK_RECORDS 512

/* If the cmpxchg() loses to a probe, the page has been freed and needs no forwarding. */
static void forward_block(u32 *records)
{
	u32 last = 0, forward = 0;
	unsigned long i;

	/* What a probe writes meanwhile needs no forwarding. */
	if (!data_race(memchr_inv(records, 0, BLOCK_RECORDS * sizeof(*records))))
		return;
	for (i = 0; i < BLOCK_RECORDS; i++) {
		u32 record = READ_ONCE(records[i]);

		if (!mn_record_has_cohort(record))
			continue;
		if (record != last)
			forward = mn_record_resolve(record);
		last = record;
		if (forward != record)
			cmpxchg(&records[i], record, forward);
	}
}

/* As in struct mn_tracker, for the next chunk that is used. */
bool mn_shadow_forward(unsigned long *cursor)
{
	struct mn_shadow *shadow;
	u32 *records = NULL;
	unsigned long i;

	mutex_lock(&shadow_lock);
	shadow = locked(mn_shadow);
	for (; !records && *cursor < shadow->nr_chunks; ++*cursor)
		records = READ_ONCE(shadow->chunks[*cursor].used);
	for (i = 0; records && i < MN_CHUNK_PAGES; i += BLOCK_RECORDS)
		forward_block(&records[i]);
	mutex_unlock(&shadow_lock);
	return records;
}

/* A failure must not keep the memory offline. Its pages then count as missed. */
static void memory_added(unsigned long pfn, unsigned long end_pfn)
{
	int node = page_to_nid(pfn_to_page(pfn));
	unsigned long index = pfn >> MN_CHUNK_SHIFT;
	int err = grow_directory(end_pfn);

	for (; !err && index << MN_CHUNK_SHIFT < end_pfn; index++)
		err = add_chunk(index, node);
}

/* A page that still has a cohort was freed on a path that no probe sees. */
static void drop_record(unsigned long pfn)
{
	unsigned long flags;
	u32 *record;

	local_irq_save(flags);
	/* A flush waits only for CPUs that have used their buffers. */
	mn_cpubuf_touch();
	if (mn_shadow_find(pfn, &record)) {
		if (mn_record_has_cohort(*record))
			mn_count_overwritten(*record, 1, 0);
		*record = 0;
	}
	local_irq_restore(flags);
}

static void memory_removed(unsigned long pfn, unsigned long end_pfn)
{
	struct mn_shadow *shadow = locked(mn_shadow);
	unsigned long index = pfn >> MN_CHUNK_SHIFT;

	for (; pfn < end_pfn; pfn++) {
		drop_record(pfn);
		cond_resched();
	}
	for (; index << MN_CHUNK_SHIFT < end_pfn && index < shadow->nr_chunks; index++) {
		u32 *chunk = locked(shadow->chunks[index].records);

		if (chunk_node(index) != NUMA_NO_NODE)
			continue;
		RCU_INIT_POINTER(shadow->chunks[index].records, NULL);
		/* A sample holds no reference to its page, so one may still be looking. */
		kick_all_cpus_sync();
		WRITE_ONCE(shadow->chunks[index].used, NULL);
		mn_free(MN_BUDGET_RECORDS, chunk, CHUNK_BYTES);
	}
}

/* MEM_ONLINE is for when tracking started after MEM_GOING_ONLINE. */
static int memory_changed(struct notifier_block *block, unsigned long action, void *data)
{
	const struct memory_notify *range = data;

	mutex_lock(&shadow_lock);
	if (!locked(mn_shadow))
		goto unlock;
	if (action == MEM_GOING_ONLINE || action == MEM_ONLINE)
		memory_added(range->start_pfn, range->start_pfn + range->nr_pages);
	else if (action == MEM_OFFLINE || action == MEM_CANCEL_ONLINE)
		memory_removed(range->start_pfn, range->start_pfn + range->nr_pages);
unlock:
	mutex_unlock(&shadow_lock);
	return NOTIFY_OK;
}

static struct notifier_block memory_notifier = { .notifier_call = memory_changed };

int __init mn_shadow_init(void)
{
	return register_memory_notifier(&memory_notifier);
}

void mn_shadow_exit(void)
{
	unregister_memory_notifier(&memory_notifier);
}
