// SPDX-License-Identifier: GPL-2.0
/* How much of each node's used memory a report on live memory covers. */
#include "output/format.h"
#include "output/table.h"
#include "output/text/text.h"

void text_live_nodes(const struct screen *screen, const struct report *report,
		     const struct section *section)
{
	const struct topology *topology = &report->snapshot->topology;
	struct table *table = table_new();

	table_column(table, "HOME", COLUMN_RIGHT);
	table_column(table, "TRACKED", COLUMN_RIGHT);
	table_column(table, "NODE USES", COLUMN_RIGHT | COLUMN_FOLD);
	table_column(table, "COVERED", COLUMN_RIGHT | COLUMN_FOLD);

	for (size_t i = 0; i < topology->nr_nodes; i++) {
		const struct node *node = &topology->nodes[i];
		uint64_t bytes =
			report_live_on(report, section, node->id)->bytes;
		uint64_t used = node_used_bytes(node);

		table_row(table);
		table_cell(table, format_plain((uint64_t)node->id).text);
		table_cell(table, format_bytes(bytes).text);
		table_cell(table, format_bytes(used).text);
		table_cell(table, used ? format_share(bytes, used).text : NULL);
	}
	table_print(table, screen);
	fputc('\n', screen->stream);
}
