// SPDX-License-Identifier: GPL-2.0
/* Judges the nodes' room, tiers and distances. */
#include "analysis/capacity.h"

#include <sys/param.h>

/* Stands in for the watermarks if they are unknown. */
#define RESERVE_PERCENT 2

/* The kernel's own values, where the firmware gives none. */
#define LOCAL_DISTANCE 10
#define REMOTE_DISTANCE 20

static uint64_t reserve_of(const struct node_state *node)
{
	return node->reserve.type ? node->reserve.number :
				    node->total.number / 100 * RESERVE_PERCENT;
}

static uint64_t room_with(const struct node_state *node, uint64_t reclaimed)
{
	uint64_t bytes = node->memory[MEMORY_FREE].number + reclaimed;

	return bytes - MIN(bytes, reserve_of(node));
}

uint64_t node_room(const struct node_state *node)
{
	return node ? room_with(node, 0) : 0;
}

/* Some of the cache is dirty, or in use. */
uint64_t node_room_after_reclaim(const struct node_state *node)
{
	return node ? room_with(node,
				node->memory[MEMORY_CACHE].number / 4 * 3) :
		      0;
}

/* kswapd frees pages up to the high watermark, and frees come on top of that. */
bool node_is_full_at(const struct node_state *node, struct value free_bytes)
{
	return node && node->total.number && free_bytes.type &&
	       free_bytes.number <= reserve_of(node) +
					    node->high_mark.number / 2 +
					    node->total.number / 100;
}

enum memory_kind node_filler(const struct node_state *node)
{
	enum memory_kind most = MEMORY_ANONYMOUS;

	for (enum memory_kind kind = most; kind < NR_MEMORY_KINDS; kind++) {
		if (node->memory[kind].number > node->memory[most].number)
			most = kind;
	}
	return most;
}

static uint64_t distance(const struct placement *placement, int from, int to)
{
	const struct node_state *node = placement_node(placement, from);

	return (node ? spread_on(&node->distances, to) : 0) ?:
		       from == to			    ? LOCAL_DISTANCE :
							      REMOTE_DISTANCE;
}

int local_memory_of(const struct placement *placement, int id)
{
	const struct node_state *own = placement_node(placement, id);
	int nearest = NO_NODE;

	if (!own || !own->total.type || own->total.number)
		return id;
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		if (node_has_cpus(node) && node->total.number &&
		    (nearest == NO_NODE ||
		     distance(placement, id, node->id) <
			     distance(placement, id, nearest)))
			nearest = node->id;
	}
	return nearest;
}

const struct node_state *roomiest_node(const struct placement *placement,
				       const struct node_set *excluded)
{
	const struct node_state *best = NULL;

	for_each_item(node, placement->nodes, placement->nr_nodes) {
		if (node_has_cpus(node) && !node_set_has(excluded, node->id) &&
		    node_room(node) > node_room(best))
			best = node;
	}
	return best;
}

/* Its latency is no better than DRAM's, and kernels may rank it below that. */
static bool is_hbm(const struct node_state *node, const struct node_state *dram)
{
	return !node_has_cpus(node) && dram->bandwidth.number &&
	       node->bandwidth.number / 2 >= dram->bandwidth.number;
}

/* A kernel that ranks no tiers has them all in one, so the CPUs decide then. */
int compare_tiers(const struct placement *placement, int home, int local)
{
	const struct node_state *a = placement_node(placement, home);
	const struct node_state *b = placement_node(placement, local);

	if (!a || !b || !a->cpus)
		return 0;
	if (is_hbm(a, b))
		return -1;
	if (a->tier.type && b->tier.type && a->tier.number != b->tier.number)
		return COMPARE(a->tier.number, b->tier.number);
	if (node_has_cpus(a))
		return 0;
	if (a->latency.type && b->latency.type)
		return COMPARE(a->latency.number, b->latency.number);
	return 1;
}

/* A node's latency is from its nearest CPUs, so it tells only of tiers. */
double locality_gain(const struct placement *placement, int cpu_node, int home)
{
	const int local = local_memory_of(placement, cpu_node);
	const struct node_state *near = placement_node(placement, local);
	const struct node_state *far = placement_node(placement, home);
	double ratio = (double)distance(placement, cpu_node, local) /
		       (double)distance(placement, cpu_node, home);

	if (near && far && near->latency.number && far->latency.number)
		ratio = MIN(ratio, (double)near->latency.number /
					   (double)far->latency.number);
	return MAX(1 - ratio, 0);
}
