// SPDX-License-Identifier: GPL-2.0
#include "model/quantity.h"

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

bool quantity_can_occur(enum quantity quantity, const struct node *from,
			const struct node *to)
{
	switch (quantity) {
	case PAGES_FREED:
	case SLAB_FREED:
		return from->cpus[0] && to->cpus[0];
	case PAGES_MOVED:
		return from != to && from->memory_bytes && to->memory_bytes;
	default:
		return from->cpus[0] && to->memory_bytes;
	}
}
