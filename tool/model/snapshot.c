// SPDX-License-Identifier: GPL-2.0
/* Turns running totals into the counts of one window. */
#include <stdlib.h>
#include <string.h>

#include "model/snapshot.h"
#include "util/alloc.h"
#include "util/macros.h"

struct total {
	uint64_t id;
	struct amount amount;
};

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static int compare_totals(const void *a, const void *b)
{
	const struct total *x = a, *y = b;

	return COMPARE(x->id, y->id);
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

void snapshot_add_row(struct snapshot *snapshot, const struct row *row)
{
	*array_push(snapshot->rows, snapshot->nr_rows) = row_copy(row);
}

void snapshot_copy_names(struct snapshot *snapshot, struct copies *copies)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		names_copy(&snapshot->rows[i], copies);
}

void snapshot_resolve(const struct snapshot *snapshot, struct names *names)
{
	for_each_row(row, snapshot) {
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
	for_each_row(row, snapshot) {
		node_set_add(&seen, row->home);
		node_set_add(&seen, row->alloc_node);
		node_set_add(&seen, row->free_node);
		node_set_add(&seen, row->to_node);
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
	placement_free(snapshot->placement);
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
