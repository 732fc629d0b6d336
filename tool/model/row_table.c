// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/row_table.h"
#include "util/alloc.h"

/* An origin's rows turn into estimates when the object table fills up. */
#define SAME_FLAGS(a, b) (!(((a) ^ (b)) & ~MEMNODE_ROW_F_ESTIMATED))

static bool is_alike(const void *item, const void *key)
{
	const struct row *a = item, *b = key;

	return a->kind == b->kind && a->tracker == b->tracker &&
	       SAME_FLAGS(a->flags, b->flags) && a->home == b->home &&
	       a->alloc_node == b->alloc_node && a->free_node == b->free_node &&
	       a->to_node == b->to_node && a->origin == b->origin &&
	       a->free_frame == b->free_frame &&
	       a->free_owner == b->free_owner &&
	       a->free_context == b->free_context &&
	       a->move_cause == b->move_cause && a->mapper == b->mapper;
}

static uint64_t hash_row(const struct row *row)
{
	const uint64_t words[] = {
		(uint64_t)row->kind << 32 | row->tracker,
		row->flags & ~MEMNODE_ROW_F_ESTIMATED,
		(uint64_t)row->home << 32 | (uint32_t)row->alloc_node,
		(uint64_t)row->free_node << 32 | (uint32_t)row->to_node,
		(uintptr_t)row->origin,
		(uintptr_t)row->free_frame,
		(uintptr_t)row->free_owner,
		(uintptr_t)row->free_context,
		row->move_cause,
		(uintptr_t)row->mapper,
	};
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = hash_mix(hash, words[i]);
	return hash;
}

struct amount row_table_amount(const struct row_table *table,
			       const struct row *row)
{
	const struct row *known = hash_find(&table->index, hash_row(row),
					    is_alike, row);

	return known ? known->amount : (struct amount){};
}

static struct row *find_or_add(struct row_table *table, const struct row *row)
{
	uint64_t hash = hash_row(row);
	struct row *known = hash_find(&table->index, hash, is_alike, row);

	if (!known) {
		known = xzalloc(1, sizeof(*known));
		*known = *row;
		known->amount = (struct amount){};
		*array_push(table->rows, table->count) = known;
		hash_add(&table->index, hash, known);
	}
	return known;
}

void row_table_add(struct row_table *table, const struct row *row)
{
	struct row *known = find_or_add(table, row);

	row_add(known, row);
	known->flags |= row->flags;
}

void row_table_set(struct row_table *table, const struct row *row)
{
	*find_or_add(table, row) = *row;
}

void row_table_prune(struct row_table *table)
{
	struct row_table kept = {};

	for (size_t i = 0; i < table->count; i++) {
		if (table->rows[i]->amount.count)
			row_table_set(&kept, table->rows[i]);
	}
	row_table_free(table);
	*table = kept;
}

void row_table_free(struct row_table *table)
{
	hash_free(&table->index, free);
	free(table->rows);
	*table = (struct row_table){};
}
