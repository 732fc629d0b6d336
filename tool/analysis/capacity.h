/* SPDX-License-Identifier: GPL-2.0 */
/* What a placement's nodes can take, and how far they are from each other. */
#ifndef MEMNODE_ANALYSIS_CAPACITY_H
#define MEMNODE_ANALYSIS_CAPACITY_H

#include "model/placement.h"

/* In all of these, @node may be NULL: nothing is known of it, and it has nothing. */
static inline bool node_has_cpus(const struct node_state *node)
{
	return node && node->nr_cpus && node->cpus;
}

/* What it can give to user pages without reclaiming. */
uint64_t node_room(const struct node_state *node);

/* The same, if it drops most of its page cache. */
uint64_t node_room_after_reclaim(const struct node_state *node);

/* Whether @free_bytes is about as little as the allocator leaves on it. */
bool node_is_full_at(const struct node_state *node, struct value free_bytes);

static inline bool node_is_full(const struct node_state *node)
{
	return node && node_is_full_at(node, node->memory[MEMORY_FREE]);
}

/* The kind that it has the most of, other than free memory. */
enum memory_kind node_filler(const struct node_state *node);

/*
 * The node that local memory comes from for the CPUs of @id: itself or, if it has
 * no memory, the nearest with CPUs. A node without CPUs may be a GPU's, so pages
 * are never sent there. Returns NO_NODE if there is none.
 */
int local_memory_of(const struct placement *placement, int id);

/* Of the nodes with CPUs outside @excluded, the one with the most room, or NULL. */
const struct node_state *roomiest_node(const struct placement *placement,
				       const struct node_set *excluded);

/* Above 0 if @home is on a slower tier than @local, and below if on a faster. */
int compare_tiers(const struct placement *placement, int home, int local);

/* The part of its time, from 0 to 1, that an access saves if it becomes local. */
double locality_gain(const struct placement *placement, int cpu_node, int home);

#endif
