// SPDX-License-Identifier: GPL-2.0
/* Sets of nodes, and questions about the machine's nodes. */
#include "os/topology.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/parse.h"

void node_set_add(struct node_set *set, int id)
{
	if (id != NO_NODE)
		set->words[id / 64] |= 1ULL << (id % 64);
}

bool node_set_has(const struct node_set *set, int id)
{
	return id != NO_NODE && (set->words[id / 64] >> (id % 64) & 1);
}

char *node_set_text(const struct node_set *set)
{
	char *text = NULL;

	for (int id = 0; id < MAX_NODES; id++) {
		if (!node_set_has(set, id))
			continue;
		if (!node_set_has(set, id - 1))
			xappend(&text, ",", "%d", id);
		else if (id + 1 == MAX_NODES || !node_set_has(set, id + 1))
			xappend(&text, "-", "%d", id);
	}
	return text;
}

bool node_set_parse(struct node_set *set, const char *list)
{
	uint64_t first, last;

	while (parse_range(&list, MAX_NODES - 1, &first, &last) &&
	       first <= last) {
		while (first <= last)
			node_set_add(set, (int)first++);
		if (*list != ',')
			return !*list;
		list++;
	}
	return false;
}

static const struct node *topology_find(const struct topology *topology, int id)
{
	for (size_t i = 0; i < topology->nr_nodes; i++) {
		if (topology->nodes[i].id == id)
			return &topology->nodes[i];
	}
	return NULL;
}

bool topology_lacks_memory(const struct topology *topology, int id)
{
	const struct node *node = topology_find(topology, id);

	return node && !node->memory_bytes;
}

bool topology_lacks_cpus(const struct topology *topology, int id)
{
	const struct node *node = topology_find(topology, id);

	return node && !node->cpus[0];
}

void topology_free(struct topology *topology)
{
	for (size_t i = 0; i < topology->nr_nodes; i++)
		free(topology->nodes[i].cpus);
	free(topology->nodes);
	*topology = (struct topology){};
}
