// SPDX-License-Identifier: GPL-2.0
#include "analysis/handoff.h"
#include "analysis/quantity.h"

bool portion_of(const struct row *row, struct portion *portion)
{
	bool slab = row->tracker == MEMNODE_TRACKER_SLAB;

	*portion = (struct portion){
		.from = row->alloc_node,
		.to = row->home,
		.value = row->amount.count,
	};
	if (row->tracker == MEMNODE_TRACKER_ACCESS) {
		portion->quantity = ACCESS_SAMPLES;
		/* Samples without a home are among the missed. */
		return row->home != NO_NODE;
	}

	switch (row->kind) {
	case MEMNODE_ROW_ALLOC:
		portion->quantity = slab ? SLAB_ALLOCATED : PAGES_ALLOCATED;
		return true;
	case MEMNODE_ROW_FREE:
		portion->quantity = slab ? SLAB_FREED : PAGES_FREED;
		portion->to = row->free_node;
		return true;
	case MEMNODE_ROW_LIVE:
		portion->quantity = slab ? SLAB_LIVE : PAGES_LIVE;
		portion->value = row->amount.bytes;
		return true;
	case MEMNODE_ROW_MOVE:
		portion->quantity = PAGES_MOVED;
		portion->from = row->home;
		portion->to = row->to_node;
		return !slab && !row_is_local_move(row);
	}
	return false;
}

/* Whether the distance was asked for, or cannot be helped. */
static bool is_meant(const struct row *row, const struct topology *topology)
{
	return row->origin->reason == MEMNODE_REASON_REQUESTED ||
	       row->origin->reason == MEMNODE_REASON_NO_LOCAL_MEMORY ||
	       topology_lacks_memory(topology, row->cpu_node) ||
	       topology_lacks_cpus(topology, row->home);
}

bool portion_narrow(const struct row *row, const struct topology *topology,
		    struct portion *portion)
{
	if (row->flags & MEMNODE_ROW_F_OBSERVER)
		return false;

	switch (portion->quantity) {
	case PAGES_FREED:
		portion->quantity = PAGES_HANDED_OFF;
		return row_may_be_handoff(row);
	case PAGES_MOVED:
		portion->quantity = PAGES_BALANCED;
		return row->move_cause == MEMNODE_MOVE_BALANCING;
	case ACCESS_SAMPLES:
		portion->quantity = ACCESS_MISPLACED;
		return row_is_remote(row) && !is_meant(row, topology);
	default:
		return false;
	}
}

static bool is_whole(const struct node *node)
{
	return node->cpus[0] && node->memory_bytes;
}

bool quantity_can_occur(enum quantity quantity, const struct node *from,
			const struct node *to)
{
	switch (quantity) {
	case PAGES_FREED:
	case SLAB_FREED:
		return from->cpus[0] && to->cpus[0];
	case PAGES_HANDED_OFF:
		return from != to && from->cpus[0] && to->cpus[0];
	case PAGES_MOVED:
		return from != to && from->memory_bytes && to->memory_bytes;
	case PAGES_BALANCED:
	case ACCESS_MISPLACED:
		return from != to && is_whole(from) && is_whole(to);
	default:
		return from->cpus[0] && to->memory_bytes;
	}
}
