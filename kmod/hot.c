// SPDX-License-Identifier: GPL-2.0

#include <linux/jhash.h>
#include <linux/kernel.h>
#include <linux/nodemask.h>
#include <linux/string.h>

#include "hot.h"

static_assert(sizeof(struct mn_access_key) == offsetofend(struct mn_access_key, latency_bits));

size_t mn_hot_bytes(u32 nr_rows)
{
	return sizeof(struct mn_hot) + nr_rows * sizeof(struct mn_access_row) +
	       (nr_node_ids + 1) * sizeof(u64);
}

/* @nr_rows is a multiple of MN_HOT_WAYS. */
void mn_hot_init(struct mn_hot *zeroed, u32 nr_rows)
{
	zeroed->nr_rows = nr_rows;
	zeroed->overflow = (u64 *)&zeroed->rows[nr_rows];
}

void mn_hot_clear(struct mn_hot *hot)
{
	if (hot->used)
		memset(hot->rows, 0, mn_hot_bytes(hot->nr_rows) - sizeof(*hot));
	hot->used = false;
}

void mn_hot_overflow(struct mn_hot *hot, u16 home, u64 count)
{
	hot->used = true;
	hot->overflow[min_t(unsigned int, home, nr_node_ids)] += count;
}

/* The row of @key, else the one of least rank. Rows fill in order, and none empties. */
static struct mn_access_row *place_of(struct mn_hot *hot, const struct mn_access_key *key)
{
	const u32 hash = jhash2((const u32 *)key, sizeof(*key) / sizeof(u32), 0);
	struct mn_access_row *set, *row, *least;

	set = &hot->rows[reciprocal_scale(hash, hot->nr_rows / MN_HOT_WAYS) * MN_HOT_WAYS];
	least = set;
	for (row = set; row < set + MN_HOT_WAYS; row++) {
		if (!row->count || !memcmp(&row->key, key, sizeof(*key)))
			return row;
		if (row->rank < least->rank)
			least = row;
	}
	return least;
}

/* Count one sample, and return its row. @pushed_out gets the samples that lost theirs. */
struct mn_access_row *mn_hot_count(struct mn_hot *hot, const struct mn_access_key *key,
				   u64 *pushed_out)
{
	struct mn_access_row *row = place_of(hot, key);

	*pushed_out = 0;
	if (!row->count || memcmp(&row->key, key, sizeof(*key))) {
		*pushed_out = row->count;
		mn_hot_overflow(hot, row->key.home, row->count);
		*row = (struct mn_access_row) { .key = *key, .rank = row->rank };
	}
	row->count++;
	row->rank++;
	return row;
}
