// SPDX-License-Identifier: GPL-2.0
/* A placement as text: where the scope runs, and where its memory is. */
#include "output/text/parts.h"

static void add_bytes(struct table *table, struct value bytes)
{
	table_cell(table, bytes.type ? format_bytes(bytes.number).text : NULL);
}

void text_placement(const struct screen *screen, const struct report *report)
{
	const struct placement *placement = report->snapshot->placement;
	const struct workload *total = &report->workloads.total;
	struct table *table;

	if (!placement)
		return;
	table = table_new();
	table_column(table, "NODE", COLUMN_RIGHT);
	table_column(table, "CPU TIME", COLUMN_RIGHT);
	table_column(table, "NODE FREE", COLUMN_RIGHT);
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		table_row(table);
		table_cell(table, figure_of("%d", node->id).text);
		table_cell(table,
			   format_share(spread_on(&total->ran_on, node->id),
					spread_total(&total->ran_on))
				   .text);
		add_bytes(table, node->memory[MEMORY_FREE]);
	}
	table_print(table, screen);
}
