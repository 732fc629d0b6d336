// SPDX-License-Identifier: GPL-2.0
/* Counts the reads and writes of one place in memory, by accessing node. */
#include "analysis/traffic.h"

#include <stdlib.h>
#include <sys/param.h>

#include "model/breakdown.h"
#include "util/alloc.h"

static struct node_traffic *entry_for(struct traffic *traffic, int node)
{
	struct node_traffic *entry;

	for (size_t i = 0; i < traffic->nr_nodes; i++) {
		if (traffic->nodes[i].node == node)
			return &traffic->nodes[i];
	}
	entry = array_push(traffic->nodes, traffic->nr_nodes);
	for (; entry > traffic->nodes && entry[-1].node > node; entry--)
		entry[0] = entry[-1];
	*entry = (struct node_traffic){ .node = node };
	return entry;
}

static void count_hitm(struct traffic *traffic, const struct row *row)
{
	if (!row->access->data_src.type)
		return;
	traffic->snooped += row->amount.count;
	if (access_class(row, ASPECT_SNOOP) != SNOOP_HIT_MODIFIED)
		return;
	if (access_class(row, ASPECT_LEVEL) == LEVEL_REMOTE)
		traffic->remote_hitm += row->amount.count;
	else
		traffic->local_hitm += row->amount.count;
}

void traffic_add(struct traffic *traffic, const struct row *row)
{
	struct node_traffic *entry = entry_for(traffic, row->cpu_node);
	unsigned int op = access_class(row, ASPECT_OP);

	if (!entry->samples)
		entry->thread = row->access->owner->tid.number;
	else if (entry->thread != row->access->owner->tid.number)
		entry->thread = 0;
	entry->first_time = earlier_time(entry->first_time, row->first_time);
	entry->last_time = MAX(entry->last_time, row->last_time);
	entry->samples += row->amount.count;
	if (op == OP_LOAD || op == OP_LOAD_STORE)
		entry->reads += row->amount.count;
	if (op == OP_STORE || op == OP_LOAD_STORE)
		entry->writes += row->amount.count;

	traffic->samples += row->amount.count;
	if (row->home != row->cpu_node)
		traffic->remote += row->amount.count;
	count_hitm(traffic, row);
}

void traffic_free(struct traffic *traffic)
{
	free(traffic->nodes);
}

struct node_traffic traffic_of_node(const struct traffic *traffic, int node)
{
	for (size_t i = 0; i < traffic->nr_nodes; i++) {
		if (traffic->nodes[i].node == node)
			return traffic->nodes[i];
	}
	return (struct node_traffic){ .node = node };
}
