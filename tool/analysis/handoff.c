// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which frees show a handoff from a producer to a consumer.
 *
 * A consumer may unmap a buffer or remove a file when it is done, but so does a
 * program that cleans up after its threads. Such frees count only if they
 * recur, or if the freeing node was sampled using the memory.
 */
#include "analysis/handoff.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/report.h"
#include "util/hash.h"
#include "util/text.h"

/* Frees recur if they go on in most of these equal parts of the window. */
#define NR_PARTS 8

/* One side of a comparison counts if it is at least 1/MINOR of the other. */
#define MINOR 4

/* The parts of the window that a row's frees fall in. */
struct parts {
	unsigned int first, count;
};

/* Memory that is at home where it is freed was placed for its consumer. */
static bool is_freed_remotely(const struct row *row)
{
	return !row->access && row_is_cross_node(row) &&
	       row->home != row->free_node;
}

static bool is_release(const struct row *row)
{
	return is_freed_remotely(row) &&
	       row->tracker == MEMNODE_TRACKER_PAGES &&
	       (row->flags &
		(MEMNODE_ROW_F_UNMAPPED | MEMNODE_ROW_F_EVICTED)) &&
	       !(row->flags &
		 (MEMNODE_ROW_F_DEFERRED | MEMNODE_ROW_F_POOL_FLUSH |
		  MEMNODE_ROW_F_RECLAIMED | MEMNODE_ROW_F_OBSERVER));
}

/* These objects go when their file's pages are evicted, but are not flagged so. */
static bool describes_cached_pages(const struct row *row)
{
	/* clang-format off */
	static const char *const sites[] = {
		"alloc_buffer_head", "ifs_alloc", "iomap_page_create",
		"__es_alloc_extent", "__es_insert_extent", NULL
	};
	/* clang-format on */
	const char *cache = row->origin->cache->name;

	return row->tracker == MEMNODE_TRACKER_SLAB &&
	       (is_among(row->origin->frame->site, sites) ||
		(cache && !strcmp(cache, "buffer_head")));
}

bool row_may_be_handoff(const struct row *row)
{
	return is_release(row) ||
	       (is_freed_remotely(row) && row_is_consumer_free(row) &&
		!describes_cached_pages(row));
}

static unsigned int part_at(const struct snapshot *snapshot, uint64_t time)
{
	if (time <= snapshot->start)
		return 0;
	if (time >= snapshot->end)
		return NR_PARTS - 1;
	return (unsigned int)((time - snapshot->start) /
			      (snapshot_length(snapshot) / NR_PARTS + 1));
}

/* Many similar bursts count as one series, from the first of them. */
static uint64_t series_start(const struct row *row)
{
	return row->since && row->peak * MINOR <= row->amount.count ?
		       row->since :
		       row->first_time;
}

static struct parts parts_of(const struct snapshot *snapshot,
			     const struct row *row)
{
	unsigned int first = part_at(snapshot, series_start(row));
	unsigned int last = part_at(snapshot, row->last_time);

	return (struct parts){ first, MAX(first, last) - first + 1 };
}

static struct tally_key allocated_key(const struct row *row)
{
	return TALLY_KEY((uintptr_t)row->origin->frame->site,
			 (uint64_t)row->alloc_node);
}

/* Not by task: each of many consumers may live only for one buffer. */
static struct tally_key released_key(const struct row *row, unsigned int part)
{
	return TALLY_KEY((uintptr_t)row->origin->frame->site,
			 (uint64_t)row->alloc_node, (uint64_t)row->free_node,
			 part);
}

static struct tally_key sampled_key(const struct row *row, int alloc_node,
				    int cpu_node)
{
	const struct origin *origin = row->origin;

	return TALLY_KEY((uintptr_t)origin->frame->site,
			 (uintptr_t)origin->user_site->location.function,
			 origin->owner->pid.number, (uint64_t)alloc_node,
			 (uint64_t)row->home, (uint64_t)cpu_node);
}

static void add_release(struct handoffs *handoffs, const struct row *row)
{
	struct parts parts = parts_of(handoffs->snapshot, row);

	for (unsigned int i = 0; row->first_time && i < parts.count; i++)
		tally_add(&handoffs->released,
			  released_key(row, parts.first + i),
			  row->amount.count / parts.count);
}

static void add_samples(struct handoffs *handoffs, const struct row *row)
{
	int alloc_node = row->access->alloc_node;

	if (alloc_node != NO_NODE && !(row->flags & MEMNODE_ROW_F_OBSERVER))
		tally_add(&handoffs->sampled,
			  sampled_key(row, alloc_node, row->cpu_node),
			  row->amount.count);
}

struct handoffs handoffs_survey(const struct snapshot *snapshot)
{
	struct handoffs handoffs = { .snapshot = snapshot };

	for_each_row(row, snapshot) {
		if (row->access)
			add_samples(&handoffs, row);
		else if (is_release(row))
			add_release(&handoffs, row);
		else if (row->kind == MEMNODE_ROW_ALLOC &&
			 row->tracker == MEMNODE_TRACKER_PAGES)
			tally_add(&handoffs.allocated, allocated_key(row),
				  row->amount.count);
	}
	return handoffs;
}

/* One large munmap() can fill a short window, but has no new allocations. */
static bool is_replenished(const struct handoffs *handoffs,
			   const struct row *row)
{
	return tally_get(&handoffs->allocated, allocated_key(row)) * MINOR >=
	       row->amount.count;
}

/* Compares rates, so that a few other frees do not make one burst recur. */
static bool recurs(const struct handoffs *handoffs, const struct row *row)
{
	uint64_t rate = row->amount.count /
			parts_of(handoffs->snapshot, row).count;
	unsigned int busy = 0;

	for (unsigned int part = 0; part < NR_PARTS; part++) {
		uint64_t count = tally_get(&handoffs->released,
					   released_key(row, part));

		busy += count && count * MINOR >= rate;
	}
	return busy > NR_PARTS / 2 && is_replenished(handoffs, row);
}

static bool freer_used_it(const struct handoffs *handoffs,
			  const struct row *row)
{
	int producer = row->alloc_node;
	uint64_t by_freer = tally_get(
		&handoffs->sampled, sampled_key(row, producer, row->free_node));
	uint64_t by_producer = tally_get(&handoffs->sampled,
					 sampled_key(row, producer, producer));

	return by_freer >= MIN_SAMPLES && by_freer * MINOR >= by_producer;
}

bool handoffs_include(const struct handoffs *handoffs, const struct row *row)
{
	if (is_release(row))
		return recurs(handoffs, row) || freer_used_it(handoffs, row);
	return row_may_be_handoff(row);
}

void handoffs_free(struct handoffs *handoffs)
{
	tally_free(&handoffs->allocated);
	tally_free(&handoffs->released);
	tally_free(&handoffs->sampled);
}
