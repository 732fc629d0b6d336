// SPDX-License-Identifier: GPL-2.0
/* Merges equal rows, and keeps the number of rows of accesses bounded. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "model/groups.h"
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

#define IDENTITY_WORDS 20

/* What the summary counts, and so must outlive a fold. */
#define SUMMARY_FLAGS                                                  \
	(MEMNODE_ACCESS_F_ADDRESS_LOST | MEMNODE_ACCESS_F_PRECEDING |  \
	 MEMNODE_ACCESS_F_INTERRUPTED | MEMNODE_ACCESS_F_MAJOR_FAULT | \
	 MEMNODE_ACCESS_F_OBSERVER)

/* All that keeps two accesses apart. */
struct identity {
	uint64_t words[IDENTITY_WORDS];
};

/* Tells null from 0. */
static uint64_t word_of(struct value value)
{
	return value.type ? ~value.number : 0;
}

static struct identity identify(const struct access *access)
{
	return (struct identity){ {
		(uint64_t)access->cpu_node,
		(uint64_t)access->alloc_node,
		(uint64_t)access->home,
		access->flags,
		access->op,
		word_of(access->size),
		word_of(access->data_src),
		(uint64_t)access_latency_order(access),
		word_of(access->pfn),
		word_of(access->page_offset),
		word_of(access->address),
		access->address.type ? (uint64_t)access->pid : 0,
		(uintptr_t)access->datum.name,
		(uintptr_t)access->datum.module,
		word_of(access->datum.offset),
		(uintptr_t)access->code,
		(uintptr_t)access->region,
		(uintptr_t)access->owner,
		(uintptr_t)access->origin,
		(uintptr_t)access->cache,
	} };
}

static uint64_t hash_identity(const struct identity *identity)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < IDENTITY_WORDS; i++)
		hash = hash_mix(hash, identity->words[i]);
	return hash;
}

static bool has_identity(const void *item, const void *key)
{
	struct identity identity = identify(item);

	return !memcmp(&identity, key, sizeof(identity));
}

static void merge(struct access_table *table, const struct access *access)
{
	struct identity identity = identify(access);
	uint64_t hash = hash_identity(&identity);
	struct access *known = hash_find(&table->index, hash, has_identity,
					 &identity);

	if (known) {
		known->count += access->count;
		known->period += access->period;
		known->latency += access->latency;
		known->first_time = earlier_time(known->first_time,
						 access->first_time);
		known->last_time = MAX(known->last_time, access->last_time);
		return;
	}
	known = xzalloc(1, sizeof(*known));
	*known = *access;
	*array_push(table->items, table->count) = known;
	hash_add(&table->index, hash, known);
}

/* Keeps what has few values, so that the totals of those hold as well. */
static void fold(struct access_table *table, const struct access *access,
		 struct names *names)
{
	struct access rest = access_blank(names);

	rest.count = access->count;
	rest.period = access->period;
	rest.latency = access->latency;
	rest.cpu_node = access->cpu_node;
	rest.home = access->home;
	rest.flags = (access->flags & SUMMARY_FLAGS) |
		     MEMNODE_ACCESS_F_OVERFLOW;
	rest.op = access->op;
	if (!(access->flags & MEMNODE_ACCESS_F_OVERFLOW))
		table->folded += access->count;
	merge(table, &rest);
}

static int hottest_first(const void *first, const void *second)
{
	const struct access *const *a = first, *const *b = second;

	return ((*a)->count < (*b)->count) - ((*a)->count > (*b)->count);
}

static void fold_colder_half(struct access_table *table, struct names *names)
{
	struct access_table old = *table;

	*table = (struct access_table){ .folded = old.folded };
	qsort(old.items, old.count, sizeof(struct access *), hottest_first);
	for (size_t i = 0; i < old.count; i++) {
		if (i < old.count / 2)
			merge(table, old.items[i]);
		else
			fold(table, old.items[i], names);
		free(old.items[i]);
	}
	old.count = 0;
	access_table_free(&old);
}

void access_table_add(struct access_table *table, const struct access *access,
		      struct names *names)
{
	merge(table, access);
	if (table->count >= MAX_ACCESS_ROWS)
		fold_colder_half(table, names);
}

static uint32_t row_flags(const struct access *access)
{
	uint32_t flags = 0;

	if (access->flags & MEMNODE_ACCESS_F_OVERFLOW)
		flags |= MEMNODE_ROW_F_OVERFLOW;
	if (access->flags & MEMNODE_ACCESS_F_OBSERVER)
		flags |= MEMNODE_ROW_F_OBSERVER;
	return flags;
}

void snapshot_add_access(struct snapshot *snapshot, struct access *access,
			 struct names *names)
{
	*array_push(snapshot->rows, snapshot->nr_rows) = (struct row){
		.amount.count = access->count,
		.tracker = MEMNODE_TRACKER_ACCESS,
		.flags = row_flags(access),
		.home = access->home,
		.cpu_node = access->cpu_node,
		.free_node = NO_NODE,
		.to_node = NO_NODE,
		.origin = access->origin,
		.free_frame = names_frame(names, 0),
		.free_owner = names_owner(names, 0),
		.first_time = access->first_time,
		.last_time = access->last_time,
		.access = access,
	};
}

void access_table_move(struct access_table *table, struct snapshot *snapshot,
		       struct names *names)
{
	for (size_t i = 0; i < table->count; i++)
		snapshot_add_access(snapshot, table->items[i], names);
	snapshot->folded_samples = table->folded;
	table->count = 0;
	access_table_free(table);
}

void access_table_free(struct access_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->items[i]);
	free(table->items);
	hash_free(&table->index, NULL);
	*table = (struct access_table){};
}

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

static void add_twin(struct backlog *backlog, const struct row *row)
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
			add_twin(backlog, &snapshot->rows[i]);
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
