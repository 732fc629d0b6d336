// SPDX-License-Identifier: GPL-2.0

#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "budget.h"
#include "count.h"
#include "params.h"
#include "slab_records.h"

#define LEAST_DEFAULT_MB 16

/* That makes a segment page-aligned, as its buckets need. */
static_assert(MN_SEGMENT_CELLS * sizeof(struct mn_cell) == SZ_1M);

struct mn_objects mn_slab_objects __read_mostly;

static u32 nr_segments(void)
{
	return mn_slab_objects.nr_cells / MN_SEGMENT_CELLS;
}

static u32 wanted_mb(void)
{
	const u64 ram_mb = totalram_pages() >> (20 - PAGE_SHIFT);

	return READ_ONCE(mn_params.object_mb) ?:
	       clamp_t(u64, ram_mb / 1000, LEAST_DEFAULT_MB, MN_MAX_OBJECT_MB);
}

/* Any CPU may need any segment, so they are dealt out over the nodes. */
static int allocate_segments(void)
{
	int node = NUMA_NO_NODE;
	u32 i;

	for (i = 0; i < nr_segments(); i++) {
		if (signal_pending(current))
			return -EINTR;
		node = next_node_in(node, node_states[N_CPU]);
		mn_slab_objects.segments[i] = mn_zalloc(MN_BUDGET_OBJECTS, SZ_1M, node);
		if (!mn_slab_objects.segments[i])
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

int alloc_object_table(void)
{
	const u32 mb = wanted_mb();
	int err;

	if (!mn_budget_affords((u64)mb * SZ_1M))
		return -ENOMEM;
	mn_slab_objects.segments = mn_zalloc(MN_BUDGET_OTHER, mb * sizeof(void *), NUMA_NO_NODE);
	if (!mn_slab_objects.segments)
		return -ENOMEM;
	mn_slab_objects.nr_cells = (u64)mb * MN_SEGMENT_CELLS;

	err = allocate_segments();
	if (err)
		free_object_table();
	return err;
}

/* No probe may be running. */
void free_object_table(void)
{
	u32 i;

	for (i = 0; i < nr_segments(); i++) {
		mn_free(MN_BUDGET_OBJECTS, mn_slab_objects.segments[i], SZ_1M);
		cond_resched();
	}
	mn_free(MN_BUDGET_OTHER, mn_slab_objects.segments, nr_segments() * sizeof(void *));
	mn_slab_objects = (struct mn_objects) {};
}

/* A busy cell may get its old content back, so wait: its CPU has interrupts off. */
static void forward_cell(struct mn_cell *cell)
{
	for (;; cpu_relax()) {
		const union mn_object old = mn_cell_read(cell);
		union mn_object new = old;

		if (old.rank == MN_RANK_BUSY)
			continue;
		if (old.rank)
			new.record = mn_record_resolve(old.record);
		if (new.word == old.word || mn_cell_swap(cell, old, new))
			return;
	}
}

bool slab_forward_records(void)
{
	u32 segment, i;

	for (segment = 0; segment < nr_segments(); segment++) {
		if (signal_pending(current))
			return false;
		for (i = 0; i < MN_SEGMENT_CELLS; i++)
			forward_cell(&mn_slab_objects.segments[segment][i]);
		cond_resched();
	}
	return true;
}

/* Runs in a lane. */
void mn_object_reweighed(struct mn_merger *merger, union mn_object object, int weight)
{
	struct mn_cpubuf *buf = container_of(merger, struct mn_cpubuf, merger);
	struct mn_slot *slot = mn_slot_for_weight(buf, object.record);

	slot->count += weight;
	slot->slack += (s64)weight * object.slack;
}
