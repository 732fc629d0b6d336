// SPDX-License-Identifier: GPL-2.0
/*
 * Turns running totals into the counts of one window, and copies the names
 * of a snapshot for another thread.
 */
#include <stdalign.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "model/snapshot.h"
#include "util/alloc.h"

struct total {
	uint64_t id;
	struct amount amount;
};

enum memnode_reason row_reason(const struct row *row)
{
	if (!row_is_remote(row))
		return 0;
	/* A page that was local until it migrated has none recorded. */
	return row->origin->reason ? row->origin->reason :
				     MEMNODE_REASON_UNKNOWN;
}

uint32_t row_uncollected(const struct row *row)
{
	uint32_t keys = row->origin->uncollected;

	if (row->access)
		return keys & JOIN_KEYS;
	if (row->kind != MEMNODE_ROW_MOVE)
		return 0;
	return row->mapper ? keys & ~OWNER_KEYS : keys;
}

void amount_add(struct amount *sum, const struct amount *amount)
{
	sum->count += amount->count;
	sum->bytes += amount->bytes;
	sum->bytes_requested += amount->bytes_requested;
}

static bool follows_a_pause(const struct row *later, const struct row *earlier)
{
	return later->first_time >=
	       earlier->last_time + MEMNODE_SERIES_PAUSE_MS * NSEC_PER_MSEC;
}

/* As in the module, or two lone frees would look like a long series. */
void row_add(struct row *sum, const struct row *row)
{
	sum->since = earlier_time(sum->since ?: sum->first_time,
				  row->first_time);
	sum->peak = MAX(sum->peak ?: sum->amount.count, row->amount.count);
	amount_add(&sum->amount, &row->amount);
	if (follows_a_pause(row, sum))
		sum->first_time = row->first_time;
	else if (!follows_a_pause(sum, row))
		sum->first_time = earlier_time(sum->first_time,
					       row->first_time);
	sum->last_time = MAX(sum->last_time, row->last_time);
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static int compare_totals(const void *a, const void *b)
{
	const struct total *x = a, *y = b;

	return (x->id > y->id) - (x->id < y->id);
}

static void subtract_row(struct row *row, const struct baseline *baseline)
{
	const struct total key = { .id = row->id }, *before;
	struct amount *now = &row->amount;

	if (!baseline->nr_totals)
		return;
	before = bsearch(&key, baseline->totals, baseline->nr_totals,
			 sizeof(key), compare_totals);
	if (!before)
		return;

	now->count = growth(now->count, before->amount.count);
	now->bytes = growth(now->bytes, before->amount.bytes);
	now->bytes_requested = growth(now->bytes_requested,
				      before->amount.bytes_requested);
}

static void subtract_rows(struct snapshot *snapshot,
			  const struct baseline *before, struct baseline *next)
{
	size_t kept = 0;

	next->totals = xzalloc(snapshot->nr_rows, sizeof(*next->totals));
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];

		if (row->id) {
			next->totals[next->nr_totals++] =
				(struct total){ row->id, row->amount };
			subtract_row(row, before);
		}
		/* A dump may catch an event between its count and its bytes. */
		if (row->amount.count || row->amount.bytes)
			snapshot->rows[kept++] = *row;
	}
	snapshot->nr_rows = kept;
	qsort(next->totals, next->nr_totals, sizeof(*next->totals),
	      compare_totals);
}

static uint64_t find_missed(const struct missed *missed, size_t count,
			    enum memnode_tracker tracker, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (missed[i].tracker == tracker &&
		    !strcmp(missed[i].name, name))
			return missed[i].count;
	}
	return 0;
}

static void subtract_missed(struct snapshot *snapshot,
			    const struct baseline *before,
			    struct baseline *next)
{
	for (size_t i = 0; i < snapshot->nr_missed; i++) {
		struct missed *missed = &snapshot->missed[i];
		uint64_t old = find_missed(before->missed, before->nr_missed,
					   missed->tracker, missed->name);

		*array_push(next->missed, next->nr_missed) = *missed;
		missed->count = growth(missed->count, old);
	}
}

void snapshot_subtract(struct snapshot *snapshot, struct baseline *baseline)
{
	struct baseline next = {
		.time = snapshot->end,
		.lost_mappings = snapshot->lost_mappings,
	};

	snapshot->start = snapshot->end - growth(snapshot->end, baseline->time);
	snapshot->lost_mappings = growth(snapshot->lost_mappings,
					 baseline->lost_mappings);
	subtract_rows(snapshot, baseline, &next);
	subtract_missed(snapshot, baseline, &next);

	baseline_free(baseline);
	*baseline = next;
}

void snapshot_subtract_rows(struct snapshot *snapshot,
			    struct baseline *baseline)
{
	struct baseline next = {};

	subtract_rows(snapshot, baseline, &next);
	free(baseline->totals);
	baseline->totals = next.totals;
	baseline->nr_totals = next.nr_totals;
}

void snapshot_resolve(const struct snapshot *snapshot, struct names *names)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		names_resolve_frame(names, row->origin->frame);
		names_resolve_frame(names, row->free_frame);
		names_resolve_cgroup(names, row_owner(row)->cgroup);
	}
}

struct node_set snapshot_nodes(const struct snapshot *snapshot)
{
	struct node_set seen = {};

	for (size_t i = 0; i < snapshot->topology.nr_nodes; i++)
		node_set_add(&seen, snapshot->topology.nodes[i].id);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		node_set_add(&seen, snapshot->rows[i].home);
		node_set_add(&seen, snapshot->rows[i].alloc_node);
		node_set_add(&seen, snapshot->rows[i].free_node);
		node_set_add(&seen, snapshot->rows[i].to_node);
	}
	return seen;
}

uint64_t snapshot_missed(const struct snapshot *snapshot,
			 enum memnode_tracker tracker, const char *name)
{
	return find_missed(snapshot->missed, snapshot->nr_missed, tracker,
			   name);
}

void snapshot_free(struct snapshot *snapshot)
{
	topology_free(&snapshot->topology);
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		free(snapshot->rows[i].access);
	free(snapshot->rows);
	free(snapshot->missed);
	free(snapshot->coverage.paths);
	*snapshot = (struct snapshot){};
}

void baseline_free(struct baseline *baseline)
{
	free(baseline->totals);
	free(baseline->missed);
	*baseline = (struct baseline){};
}

struct copy {
	const void *original;
	alignas(max_align_t) char bytes[];
};

static bool is_copy_of(const void *item, const void *original)
{
	return ((const struct copy *)item)->original == original;
}

/* Rows that shared a record share its copy. Returns whether that is new. */
static bool replace(struct copies *copies, void *reference, size_t size)
{
	void **record = reference;
	uint64_t hash = hash_mix(0, (uintptr_t)*record);
	struct copy *copy = hash_find(&copies->records, hash, is_copy_of,
				      *record);
	bool is_new = !copy;

	if (is_new) {
		copy = xzalloc(1, sizeof(*copy) + size);
		copy->original = *record;
		memcpy(copy->bytes, *record, size);
		hash_add(&copies->records, hash, copy);
	}
	*record = copy->bytes;
	return is_new;
}

#define REPLACE(copies, record) replace(copies, &(record), sizeof(*(record)))

static void detach_frame(struct copies *copies, struct frame **frame)
{
	if (REPLACE(copies, *frame))
		(*frame)->parent = NULL;
}

static void detach_owner(struct copies *copies, struct owner **owner)
{
	struct atoms *atoms = &copies->owner_atoms;
	struct cgroup *cgroup;

	if (!REPLACE(copies, *owner))
		return;
	(*owner)->comm = atom_text(atoms, (*owner)->comm);
	if (!REPLACE(copies, (*owner)->cgroup))
		return;
	cgroup = (*owner)->cgroup;
	cgroup->parent = NULL;
	cgroup->name = atom_text(atoms, cgroup->name);
	cgroup->path = atom_text(atoms, cgroup->path);
}

static void detach_origin(struct copies *copies, struct origin **origin)
{
	if (!REPLACE(copies, *origin))
		return;
	detach_frame(copies, &(*origin)->frame);
	detach_owner(copies, &(*origin)->owner);
	REPLACE(copies, (*origin)->user_site);
	REPLACE(copies, (*origin)->cache);
}

static void detach_access(struct copies *copies, struct access *access)
{
	detach_origin(copies, &access->origin);
	detach_owner(copies, &access->owner);
	REPLACE(copies, access->cache);
	REPLACE(copies, access->code);
	REPLACE(copies, access->region);
}

void snapshot_detach(struct snapshot *snapshot, struct copies *copies)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];

		detach_origin(copies, &row->origin);
		detach_frame(copies, &row->free_frame);
		detach_owner(copies, &row->free_owner);
		if (row->mapper)
			detach_owner(copies, &row->mapper);
		if (row->access)
			detach_access(copies, row->access);
	}
}

void copies_free(struct copies *copies)
{
	hash_free(&copies->records, free);
	atoms_free(&copies->owner_atoms);
}
