// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "source/capture/samples.h"

/* Rounds down as the module does for a hold that has only @keys. */
static void thin_place(struct access *access, uint32_t keys)
{
	uint64_t excess = access->page_offset.number;

	if (keys & MEMNODE_KEY_DATUM)
		return;
	access->datum = (struct datum){};
	access->typing = (struct typing){};
	if (!(keys & PLACE_KEYS)) {
		access->pfn = access->page_offset = (struct value){};
		access->address = access->region_offset = (struct value){};
		return;
	}
	if (keys & MEMNODE_KEY_LINE)
		excess %= CACHE_LINE_BYTES;
	access->page_offset.number -= excess;
	if (access->address.type)
		access->address.number -= excess;
	if (access->region_offset.type)
		access->region_offset.number -= excess;
}

static void thin(struct access *access, uint32_t keys, struct names *names)
{
	const struct access blank = access_blank(names);

	thin_place(access, keys);
	if (!(keys & MEMNODE_KEY_CODE))
		access->code = blank.code;
	if (!(keys & MEMNODE_KEY_MAPPING))
		access->region = blank.region;
	if (!(keys & OWNER_KEYS))
		access->owner = blank.owner;
	if (!(keys & JOIN_KEYS)) {
		access->origin = blank.origin;
		access->alloc_node = blank.alloc_node;
	}
	if (!(keys & (JOIN_KEYS | MEMNODE_KEY_DATUM)))
		access->cache = blank.cache;
	if (!(keys & (MEMNODE_KEY_OP | MEMNODE_KEY_DATA_SRC)))
		access->data_src = blank.data_src;
	if (!(keys & MEMNODE_KEY_OP)) {
		access->op = blank.op;
		access->size = blank.size;
	}
	if (!(keys & MEMNODE_KEY_LATENCY))
		access->latency = blank.latency;
}

static void add_thinned(struct samples *samples, const struct row *row)
{
	struct access access = *row->access;

	if (!query_counts(samples->selection->query, row))
		return;
	thin(&access, samples->selection->keys, samples->names);
	access_table_add(&samples->table, &access, samples->names);
}

static void thin_all(struct samples *samples)
{
	struct snapshot old = {};

	access_table_move(&samples->table, &old, samples->names);
	for (size_t i = 0; i < old.nr_rows; i++)
		add_thinned(samples, &old.rows[i]);
	snapshot_free(&old);
	samples->thinned = true;
}

void samples_add(struct samples *samples, const struct row *row)
{
	if (!samples->thinned && samples->table.count + 1 == MAX_ACCESS_ROWS)
		thin_all(samples);
	if (samples->thinned)
		add_thinned(samples, row);
	else
		access_table_add(&samples->table, row->access, samples->names);
}

void samples_move(struct samples *samples, struct snapshot *snapshot)
{
	uint64_t folded = snapshot->folded_samples;

	for (size_t i = 0; i < samples->table.count; i++) {
		struct access *access = samples->table.items[i];

		if (access->flags & MEMNODE_ACCESS_F_OVERFLOW)
			access->typing.cause = CAUSE_OVERFLOW;
	}
	access_table_move(&samples->table, snapshot, samples->names);
	snapshot->folded_samples += folded;
}

void samples_free(struct samples *samples)
{
	access_table_free(&samples->table);
}
