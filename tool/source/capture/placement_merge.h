/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up the placements of a capture's intervals, in bounded memory. */
#ifndef MEMNODE_SOURCE_CAPTURE_PLACEMENT_MERGE_H
#define MEMNODE_SOURCE_CAPTURE_PLACEMENT_MERGE_H

#include "model/scope.h"
#include "util/number_set.h"

/* A report keeps the busiest of each. */
#define MAX_MERGED_PROCESSES 8192
#define MAX_MERGED_REGIONS 32768
#define MAX_MERGED_DEVICES 1024

/* Set @scope and zero the rest. */
struct placement_sum {
	const struct scope *scope; /* whose processes to keep */
	struct placement *placement; /* its arrays are in no order */
	struct hash_table positions; /* of their items, plus one */
	struct number_set
		unmapped; /* positions of regions that once went away */
	uint64_t processes_dropped;
	size_t size_kept; /* when it was last pruned */
};

/* Narrows @interval to the scope, and adds it. Intervals come in order. */
void placement_sum_add(struct placement_sum *sum, struct placement *interval);

/* Hands over the result, which is NULL if nothing was added. */
struct placement *placement_sum_finish(struct placement_sum *sum);

void placement_sum_free(struct placement_sum *sum);

#endif
