// SPDX-License-Identifier: GPL-2.0

#include <linux/jhash.h>
#include <linux/kernel.h>
#include <linux/nodemask.h>
#include <linux/string.h>

#include "hot.h"

static_assert(sizeof(struct mn_access_key) == offsetofend(struct mn_access_key, latency_bits));

size_t mn_topk_bytes(u32 nr_rows)
{
	return sizeof(struct mn_topk) + nr_rows * sizeof(struct mn_access_row) +
	       (nr_node_ids + 1) * sizeof(u64);
}

/* @nr_rows is a multiple of MN_TOPK_WAYS. */
void mn_topk_init(struct mn_topk *zeroed, u32 nr_rows)
{
	zeroed->nr_rows = nr_rows;
	zeroed->overflow = (u64 *)&zeroed->rows[nr_rows];
}

void mn_topk_clear(struct mn_topk *topk)
{
	if (topk->used)
		memset(topk->rows, 0, mn_topk_bytes(topk->nr_rows) - sizeof(*topk));
	topk->used = false;
}

void mn_topk_overflow(struct mn_topk *topk, u16 home, u64 count)
{
	topk->used = true;
	topk->overflow[min_t(unsigned int, home, nr_node_ids)] += count;
}

/* The row of @key, else the one of least rank. Rows fill in order, and none empties. */
static struct mn_access_row *place_of(struct mn_topk *topk, const struct mn_access_key *key)
{
	const u32 hash = jhash2((const u32 *)key, sizeof(*key) / sizeof(u32), 0);
	struct mn_access_row *set, *row, *least;

	set = &topk->rows[reciprocal_scale(hash, topk->nr_rows / MN_TOPK_WAYS) * MN_TOPK_WAYS];
	least = set;
	for (row = set; row < set + MN_TOPK_WAYS; row++) {
		if (!row->count || !memcmp(&row->key, key, sizeof(*key)))
			return row;
		if (row->rank < least->rank)
			least = row;
	}
	return least;
}

/* Count one sample, and return its row. @evicted gets the samples that lost theirs. */
struct mn_access_row *mn_topk_count(struct mn_topk *topk, const struct mn_access_key *key,
				   u64 *evicted)
{
	struct mn_access_row *row = place_of(topk, key);

	*evicted = 0;
	if (!row->count || memcmp(&row->key, key, sizeof(*key))) {
		*evicted = row->count;
		mn_topk_overflow(topk, row->key.home, row->count);
		*row = (struct mn_access_row) { .key = *key, .rank = row->rank };
	}
	row->count++;
	row->rank++;
	return row;
}
