// SPDX-License-Identifier: GPL-2.0
/* The object tables. Each node has one in its own memory, for the objects whose home it is. */

#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "alloc/slab/slab.h"
#include "lib/budget.h"
#include "lib/params.h"

#define LEAST_DEFAULT_MB 16

struct mn_objects mn_slab_tables[MAX_NUMNODES] __read_mostly;

/* The segments of all tables, in the order of the nodes. */
static struct mn_objects all;

static u32 nr_segments(void)
{
	return all.bytes / MN_SEGMENT_BYTES;
}

static u32 wanted_mb(void)
{
	const u64 ram_mb = totalram_pages() >> (20 - PAGE_SHIFT);

	return READ_ONCE(mn_params.object_mb) ?:
	       clamp_t(u64, ram_mb / 1000, LEAST_DEFAULT_MB, MN_MAX_OBJECT_MB);
}

/* It tells of a foreign predecessor, if the next object there is a local one. */
static bool was_remote(const struct mn_objects *table, union mn_object freed)
{
	return mn_ref_node(freed.record) != table - mn_slab_tables;
}

/* The pages of @node that can hold slabs. */
static unsigned long kernel_pages(int node)
{
	unsigned long pages = 0;
	int zone;

	for (zone = 0; node_state(node, N_MEMORY) && zone <= ZONE_NORMAL; zone++)
		pages += READ_ONCE(NODE_DATA(node)->node_zones[zone].present_pages);
	return pages;
}

static int allocate_segments(u32 first, u32 end, int node)
{
	for (; first < end; first++) {
		if (signal_pending(current))
			return -EINTR;
		all.segments[first] = mn_zalloc(MN_BUDGET_OBJECTS, MN_SEGMENT_BYTES, node);
		if (!all.segments[first])
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* Each node's share goes by its memory. One that gets none uses the others' segments. */
static int share_out(void)
{
	unsigned long total = 0, so_far = 0;
	u32 first = 0, end;
	int node, err;

	for_each_node(node)
		total += kernel_pages(node);
	for_each_node(node) {
		so_far += kernel_pages(node);
		end = min_t(u64, DIV_ROUND_CLOSEST(so_far * nr_segments(), total), nr_segments());
		err = allocate_segments(first, end, node);
		if (err)
			return err;

		mn_slab_tables[node] = first == end ? all : (struct mn_objects) {
			(end - first) * MN_SEGMENT_BYTES, &all.segments[first],
			&all.used[first], was_remote
		};
		first = end;
	}
	/* Memory may have gone offline meanwhile. */
	return allocate_segments(first, nr_segments(), NUMA_NO_NODE);
}

static size_t directory_bytes(void)
{
	return nr_segments() * (sizeof(*all.segments) + sizeof(*all.used));
}

/* No probe may be running. */
void mn_slab_tables_free(void)
{
	u32 i;

	for (i = 0; all.segments && i < nr_segments(); i++) {
		mn_free(MN_BUDGET_OBJECTS, all.segments[i], MN_SEGMENT_BYTES);
		cond_resched();
	}
	mn_free(MN_BUDGET_OTHER, all.segments, directory_bytes());
	all = (struct mn_objects) {};
}

int mn_slab_tables_alloc(void)
{
	const u64 bytes = (u64)wanted_mb() * SZ_1M;
	int err = -ENOMEM;

	all = (struct mn_objects) { bytes, .is_notable = was_remote };
	if (mn_budget_affords(bytes))
		all.segments = mn_zalloc(MN_BUDGET_OTHER, directory_bytes(), NUMA_NO_NODE);
	if (all.segments) {
		all.used = (bool *)&all.segments[nr_segments()];
		err = share_out();
	}
	if (err)
		mn_slab_tables_free();
	return err;
}

/* A locked cell may get its old content back, so wait: its CPU cannot be preempted. */
static void forward_cell(struct mn_cell *cell)
{
	for (;; cpu_relax()) {
		const union mn_object old = mn_cell_read(cell);
		union mn_object new = old;

		if (likely(!old.rank))
			return;
		if (old.rank == MN_RANK_BUSY)
			continue;
		new.record = mn_record_resolve(old.record);
		if (new.word == old.word || mn_cell_swap(cell, old, new))
			return;
	}
}

/* As in struct mn_tracker, for the next segment that is used. */
bool mn_slab_tables_forward(unsigned long *cursor)
{
	struct mn_cell *cells = NULL;
	u32 i;

	for (; !cells && *cursor < nr_segments(); ++*cursor)
		if (READ_ONCE(all.used[*cursor]))
			cells = all.segments[*cursor];
	for (i = 0; cells && i < MN_SEGMENT_CELLS; i++)
		forward_cell(&cells[i]);
	return cells;
}
