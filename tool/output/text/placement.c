// SPDX-License-Identifier: GPL-2.0
/* A placement as text: where the scope runs, and where its memory is. */
#include <stdlib.h>

#include "analysis/capacity.h"
#include "output/causes.h"
#include "output/text/parts.h"

/* A report of more nodes than this shows those that the scope uses the most. */
#define REPORT_NODES 4

/* How much of the scope is on a node, from 0 to 2, and more if a finding names it. */
static double relevance(const struct report *report, int id)
{
	const struct workload *total = &report->workloads.total;
	const struct finding *first = report->findings.items;
	const bool named = report->findings.count &&
			   (first->culprit.from.node == id ||
			    first->culprit.to.node == id);

	return (named ? 2 : 0) +
	       (double)spread_on(&total->ran_on, id) /
		       (double)(spread_total(&total->ran_on) + 1) +
	       (double)spread_on(&total->bytes, id) /
		       (double)(spread_total(&total->bytes) + 1);
}

static bool is_among_first(const struct report *report,
			   const struct node_state *node, size_t limit)
{
	const struct placement *placement = report->snapshot->placement;
	const double own = relevance(report, node->id);
	size_t ahead = 0;

	for_each_item(other, placement->nodes, placement->nr_nodes) {
		const double theirs = relevance(report, other->id);

		ahead += theirs > own || (theirs == own && other < node);
	}
	return ahead < limit;
}

static void add_bytes(struct table *table, struct value bytes)
{
	table_cell(table, bytes.type ? format_bytes(bytes.number).text : NULL);
}

static char *node_notes(const struct placement *placement,
			const struct node_state *node)
{
	char *notes = NULL;

	if (node_is_full(node))
		xappend(&notes, ", ", "full");
	if (node->cpus && !node_has_cpus(node))
		xappend(&notes, ", ", "no CPUs");
	for_each_item(other, placement->nodes, placement->nr_nodes) {
		if (node_has_cpus(other) && node->tier.type &&
		    other->tier.type &&
		    node->tier.number > other->tier.number) {
			xappend(&notes, ", ", "slower tier");
			break;
		}
	}
	return notes ?: xstrcopy("");
}

static void add_node(struct table *table, const struct report *report,
		     const struct node_state *node)
{
	const struct workload *total = &report->workloads.total;
	const uint64_t cpu_time = spread_total(&total->ran_on);

	table_row(table);
	table_cell(table, figure_of("%d", node->id).text);
	table_cell(table,
		   cpu_time ? format_share(spread_on(&total->ran_on, node->id),
					   cpu_time)
				      .text :
			      NULL);
	add_bytes(table,
		  total->has_memory ?
			  number_value(spread_on(&total->bytes, node->id)) :
			  (struct value){});
	add_bytes(table, node->memory[MEMORY_FREE]);
	add_bytes(table, node->memory[MEMORY_CACHE]);
	table_take_cell(table, node_notes(report->snapshot->placement, node));
}

/* Returns a new string, or NULL: what the table and the findings leave out. */
static char *caveats_of(const struct report *report)
{
	const struct placement *placement = report->snapshot->placement;
	const struct workload *total = &report->workloads.total;
	size_t unread = placement->processes_omitted, denied = 0;
	const char *why = NULL;
	char *text = NULL;

	for_each_item(process, placement->processes, placement->nr_processes) {
		unread += !process->detailed;
		denied += process->unavailable != NULL;
		why = why ?: process->unavailable;
	}
	if (total->swapped)
		xappend(&text, " ", "%s more is swapped out.",
			format_bytes(total->swapped).text);
	if (total->estimated)
		xappend(&text, " ", "MEMORY is estimated.");
	if (unread)
		xappend(&text, " ", "MEMORY leaves out %s %s not read.",
			format_count(unread).text,
			unread == 1 ? "process that was" :
				      "processes that were");
	if (placement->samples_dropped)
		xappend(&text, " ",
			"%s samples were dropped, and are in no cause's share.",
			format_count(placement->samples_dropped).text);
	if (denied)
		xappend(&text, " ", "The memory of %zu is unavailable: %s.",
			denied, why);
	for (enum placement_part part = 0; part < NR_PLACEMENT_PARTS; part++) {
		if (placement->unavailable[part])
			xappend(&text, " ", "The %s are unavailable: %s.",
				placement_part_names[part],
				placement->unavailable[part]);
	}
	return text;
}

void text_nodes(const struct screen *screen, const struct report *report,
		size_t limit)
{
	const struct placement *placement = report->snapshot->placement;
	struct table *table = table_new();
	char *notes = NULL, *caveats = caveats_of(report);

	table_column(table, "NODE", COLUMN_RIGHT);
	table_column(table, "CPU TIME", COLUMN_RIGHT);
	table_column(table, "MEMORY", COLUMN_RIGHT);
	table_column(table, "NODE FREE", COLUMN_RIGHT);
	table_column(table, "NODE CACHE", COLUMN_RIGHT | COLUMN_DROP);
	table_column(table, "", COLUMN_DROP);
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		if (is_among_first(report, node, limit))
			add_node(table, report, node);
	}
	table_print(table, screen);

	if (placement->nr_nodes > limit)
		xappend(&notes, " ", "%zu more nodes are used less.",
			placement->nr_nodes - limit);
	if (caveats)
		xappend(&notes, " ", "%s", caveats);
	if (notes)
		screen_paragraph(screen, INDENT, INDENT, "%s", notes);
	free(caveats);
	free(notes);
}

void text_placement(const struct screen *screen, const struct report *report)
{
	const bool verbose = report->query->verbose;
	char *settings;

	if (!report->snapshot->placement)
		return;
	screen_section(screen, "Placement");
	text_nodes(screen, report, verbose ? MAX_NODES : REPORT_NODES);
	settings = verbose ? settings_describe(report) : NULL;
	if (settings)
		screen_paragraph(screen, INDENT, INDENT, "%s", settings);
	free(settings);
}
