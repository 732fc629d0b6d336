/* SPDX-License-Identifier: GPL-2.0 */
/* Samples of one place in memory, by accessing node. */
#ifndef MEMNODE_ANALYSIS_TRAFFIC_H
#define MEMNODE_ANALYSIS_TRAFFIC_H

#include "model/snapshot.h"

/* An instruction that reads and writes counts as both, but as one sample. */
struct node_traffic {
	int node;
	uint64_t samples, reads, writes;
	uint64_t first_time, last_time; /* 0 if unknown */
	uint64_t thread; /* the tid that all the samples have, or 0 */
};

/* All zeros is an empty one. */
struct traffic {
	struct node_traffic *nodes; /* by rising id */
	size_t nr_nodes;
	uint64_t samples, remote;
	uint64_t snooped; /* samples that have a data source */
	uint64_t local_hitm, remote_hitm;
};

void traffic_add(struct traffic *traffic, const struct row *row);
void traffic_free(struct traffic *traffic);

struct node_traffic traffic_of_node(const struct traffic *traffic, int node);

#endif
