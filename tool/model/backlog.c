// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/backlog.h"
#include "model/groups.h"
#include "util/alloc.h"

struct lookup {
	const struct key_list *by;
	const struct row *row;
};

static bool is_twin(const void *item, const void *key)
{
	const struct lookup *lookup = key;
	const struct row *a = item, *b = lookup->row;

	/* Such a move is in its allocator's scope too, which no key shows. */
	if ((a->mapper || b->mapper) &&
	    (a->mapper != b->mapper || a->origin->owner != b->origin->owner))
		return false;
	return a->kind == b->kind && a->tracker == b->tracker &&
	       a->flags == b->flags && a->move_cause == b->move_cause &&
	       a->alloc_node == b->alloc_node &&
	       a->origin->flags == b->origin->flags &&
	       !groups_compare_rows(lookup->by, a, b);
}

static void add_row(struct backlog *backlog, const struct row *row)
{
	const struct lookup lookup = { &backlog->by, row };
	uint64_t hash = row_hash(&backlog->by, row);
	struct row *twin = hash_find(&backlog->index, hash, is_twin, &lookup);

	if (twin) {
		row_add(twin, row);
		return;
	}
	twin = xzalloc(1, sizeof(*twin));
	*twin = *row;
	twin->id = 0;
	*array_push(backlog->rows, backlog->count) = twin;
	hash_add(&backlog->index, hash, twin);
}

void backlog_add(struct backlog *backlog, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i].kind != MEMNODE_ROW_LIVE)
			add_row(backlog, &snapshot->rows[i]);
	}
}

void backlog_keep_names(const struct backlog *backlog)
{
	for (size_t i = 0; i < backlog->count; i++) {
		names_keep_origin(backlog->rows[i]->origin);
		names_keep_frame(backlog->rows[i]->free_frame);
		names_keep_owner(backlog->rows[i]->free_owner);
		if (backlog->rows[i]->mapper)
			names_keep_owner(backlog->rows[i]->mapper);
	}
}

void backlog_move(struct backlog *backlog, struct snapshot *snapshot)
{
	for (size_t i = 0; snapshot && i < backlog->count; i++)
		*array_push(snapshot->rows,
			    snapshot->nr_rows) = *backlog->rows[i];
	hash_free(&backlog->index, free);
	free(backlog->rows);
	backlog->rows = NULL;
	backlog->count = 0;
}
