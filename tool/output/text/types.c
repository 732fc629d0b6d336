// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/alloc.h"
#include "output/format.h"
#include "output/text/types.h"

static void print_cause(const struct screen *screen,
			const struct cause_terms *cause, uint64_t count,
			uint64_t total)
{
	screen_paragraph(screen, SUBINDENT, SUBINDENT + INDENT,
			 "%s %s: %s%s%s.", format_share(count, total).text,
			 cause->name, cause->meaning, cause->remedy ? "; " : "",
			 cause->remedy ? cause->remedy : "");
}

void text_type_summary(const struct screen *screen,
		       const struct type_summary *summary)
{
	char *routes = NULL;

	if (!summary->samples)
		return;
	for (enum type_route i = 0; i < NR_ROUTES; i++) {
		if (summary->by_route[i])
			xappend(&routes, ", ", "%s %s", type_routes[i],
				format_count(summary->by_route[i]).text);
	}
	fputc('\n', screen->stream);
	screen_paragraph(screen, INDENT, SUBINDENT,
			 "Types: %s of the %s samples with an address%s%s.",
			 format_share(summary->resolved, summary->samples).text,
			 format_count(summary->samples).text,
			 routes ? ", by route: " : "", routes ? routes : "");
	free(routes);

	for (enum type_cause i = CAUSE_NONE + 1; i < NR_TYPE_CAUSES; i++) {
		if (summary->by_cause[i])
			print_cause(screen, &type_causes[i],
				    summary->by_cause[i], summary->samples);
	}
}

void text_node_columns(struct table *table, const struct traffic *all,
		       struct strings *headings)
{
	for (size_t i = 0; i < all->nr_nodes; i++) {
		char *heading = xformat("N%d R/W", all->nodes[i].node);

		strings_add(headings, heading);
		table_column(table, heading, COLUMN_RIGHT);
	}
}

void text_node_cells(struct table *table, const struct traffic *all,
		     const struct traffic *part)
{
	for (size_t i = 0; i < all->nr_nodes; i++) {
		struct node_traffic node = traffic_of_node(part,
							   all->nodes[i].node);
		char *text = xformat("%s/%s", format_short(node.reads).text,
				     format_short(node.writes).text);

		table_cell(table, node.samples ? text : "");
		free(text);
	}
}
