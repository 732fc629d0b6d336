/* SPDX-License-Identifier: GPL-2.0 */
/* The shadow: one 32-bit record for each base page of online memory. */
#ifndef MN_SHADOW_H
#define MN_SHADOW_H

#include <linux/mm.h>
#include <linux/rcupdate.h>

#include "core/store.h"

/* Pages in a chunk: 128 MiB of 4 KiB pages, which is one memory section on x86-64. */
#define MN_CHUNK_SHIFT	15
#define MN_CHUNK_PAGES	BIT(MN_CHUNK_SHIFT)

/* In place of a cohort: the page was moved or went back to a pool, so its free is not counted. */
#define MN_RECORD_COUNTED MN_REF_FULL

/* In place of a cohort: the page is the target of a collapse, and its owner is not yet known. */
#define MN_RECORD_PENDING (2 * MN_REF_FULL)

/**
 * struct mn_chunk - the records of MN_CHUNK_PAGES
 * @records: NULL if none of those pages is online
 * @used: the same, once a record may have had a cohort. Sweeps skip the chunk until then.
 */
struct mn_chunk {
	u32 __rcu *records;
	u32 *used;
};

struct mn_shadow {
	unsigned long nr_chunks;
	struct mn_chunk chunks[];
};

/* Set while the page tracker runs. */
extern struct mn_shadow __rcu *mn_shadow;

int mn_shadow_init(void);
void mn_shadow_exit(void);
int mn_shadow_start(void);
void mn_shadow_stop(void);
bool mn_shadow_forward(unsigned long *cursor);

/* Whether @pfn has a *@chunk. Call this and all below with preemption off. */
static __always_inline bool mn_shadow_chunk(unsigned long pfn, struct mn_chunk **chunk)
{
	struct mn_shadow *shadow = rcu_dereference_sched(mn_shadow);
	const unsigned long index = pfn >> MN_CHUNK_SHIFT;

	if (unlikely(index >= shadow->nr_chunks))
		return false;
	*chunk = &shadow->chunks[index];
	return true;
}

static __always_inline bool mn_record_in(u32 *records, unsigned long pfn, u32 **record)
{
	if (unlikely(!records))
		return false;
	*record = records + pfn % MN_CHUNK_PAGES;
	return true;
}

/* Whether @pfn has a *@record, for a caller that gives it no cohort. Its chunk's rest follows. */
static __always_inline bool mn_shadow_find(unsigned long pfn, u32 **record)
{
	struct mn_chunk *chunk;

	return mn_shadow_chunk(pfn, &chunk) &&
	       mn_record_in(rcu_dereference_sched(chunk->records), pfn, record);
}

/* For the fast path: whether it has one in a chunk that is used already. */
static __always_inline bool mn_shadow_find_used(unsigned long pfn, u32 **record)
{
	struct mn_chunk *chunk;

	return mn_shadow_chunk(pfn, &chunk) && mn_record_in(READ_ONCE(chunk->used), pfn, record);
}

/* The record of @pfn, for any use; or NULL. */
static inline u32 *mn_shadow_record(unsigned long pfn)
{
	struct mn_chunk *chunk;
	u32 *records, *record;

	records = mn_shadow_chunk(pfn, &chunk) ? rcu_dereference_sched(chunk->records) : NULL;
	if (!mn_record_in(records, pfn, &record))
		return NULL;
	if (unlikely(!READ_ONCE(chunk->used)))
		WRITE_ONCE(chunk->used, records);
	return record;
}

/* The record of @page; 0 also if it has none. */
static inline u32 mn_page_record(const struct page *page)
{
	u32 *record;

	return mn_shadow_find(page_to_pfn(page), &record) ? READ_ONCE(*record) : 0;
}

/* How many of @nr pages from @pfn are in the chunk of the first. */
static __always_inline unsigned long mn_shadow_span(unsigned long pfn, unsigned long nr)
{
	return min(nr, MN_CHUNK_PAGES - pfn % MN_CHUNK_PAGES);
}

/* How many of the @nr records at @records are the same as the first. */
static __always_inline unsigned long mn_record_run(const u32 *records, unsigned long nr, u32 first)
{
	unsigned long run = 1;

	while (run < nr && READ_ONCE(records[run]) == first)
		run++;
	return run;
}

static __always_inline bool mn_record_has_cohort(u32 record)
{
	return mn_ref_index(record);
}

#endif
