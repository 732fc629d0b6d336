/* SPDX-License-Identifier: GPL-2.0 */
/* An amount for each of a few nodes, such as pages, bytes or CPU time. */
#ifndef MEMNODE_MODEL_SPREAD_H
#define MEMNODE_MODEL_SPREAD_H

#include "os/topology.h"

/* By rising node, without zeros. All zeros is an empty one. */
struct spread {
	struct node_share {
		int node; /* NO_NODE if it cannot be told */
		uint64_t amount;
	} * shares;
	size_t count;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @share is declared here */
#define for_each_share(share, spread)                                         \
	for (const struct node_share *share = (spread)->shares;               \
	     (spread)->count && (share) < (spread)->shares + (spread)->count; \
	     (share)++)
/* NOLINTEND(bugprone-macro-parentheses) */

void spread_add(struct spread *spread, int node, uint64_t amount);
void spread_merge(struct spread *spread, const struct spread *other);

/* Raises each node's amount to @other's, if that is larger. */
void spread_raise(struct spread *spread, const struct spread *other);

/* Keeps the proportions, and makes the total about @total. */
void spread_scale(struct spread *spread, uint64_t total);

uint64_t spread_on(const struct spread *spread, int node);
uint64_t spread_total(const struct spread *spread);

/* The node with the largest amount, or NO_NODE if it is empty. */
int spread_top(const struct spread *spread);

void spread_free(struct spread *spread);

#endif
