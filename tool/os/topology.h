/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's nodes, and sets of them. */
#ifndef MEMNODE_OS_TOPOLOGY_H
#define MEMNODE_OS_TOPOLOGY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that any architecture lets a kernel be configured for. */
#define MAX_NODES 1024
#define NO_NODE (-1)

struct node_set {
	uint64_t words[MAX_NODES / 64];
};

struct node {
	int id;
	char *cpus; /* such as "0-3,8"; empty if it has none */
	uint64_t memory_bytes;
	uint64_t free_bytes;
};

/* The online nodes, by rising id. */
struct topology {
	struct node *nodes;
	size_t nr_nodes;
};

static inline uint64_t node_used_bytes(const struct node *node)
{
	return node->memory_bytes > node->free_bytes ?
		       node->memory_bytes - node->free_bytes :
		       0;
}

void node_set_add(struct node_set *set, int id);
bool node_set_has(const struct node_set *set, int id);

/* Adds a list such as "0,2-3". Returns false if it is not one. */
bool node_set_parse(struct node_set *set, const char *list);

/* Returns a new string such as "0,2-3", or NULL for an empty set. */
char *node_set_text(const struct node_set *set);

/* Both are false for a node that is not online, as nothing is known of it. */
bool topology_lacks_memory(const struct topology *topology, int id);
bool topology_lacks_cpus(const struct topology *topology, int id);

void topology_free(struct topology *topology);

#endif
