// SPDX-License-Identifier: GPL-2.0
/*
 * The full screen's page on placement: each node's memory by kind, and where
 * each family of processes runs and has its memory.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "output/tui/tui.h"

#define MOST_FAMILIES 100

static const char *const kind_headings[NR_MEMORY_KINDS] = {
	[MEMORY_FREE] = "FREE",	  [MEMORY_ANONYMOUS] = "ANON",
	[MEMORY_CACHE] = "CACHE", [MEMORY_SHARED] = "SHARED",
	[MEMORY_SLAB] = "SLAB",	  [MEMORY_HUGETLB] = "HUGETLB",
};

static void add_size(struct table *table, struct value bytes)
{
	table_cell(table, bytes.type ? format_bytes(bytes.number).text : NULL);
}

static void print_lack(const struct screen *screen, const char *reason)
{
	if (reason)
		screen_paragraph(screen, INDENT, SUBINDENT, "Unavailable: %s.",
				 reason);
}

static void print_nodes(const struct screen *screen,
			const struct placement *placement)
{
	struct table *table = table_new();

	screen_section(screen, "Memory of each node");
	table_column(table, "NODE", COLUMN_RIGHT);
	table_column(table, "TOTAL", COLUMN_RIGHT);
	for (enum memory_kind kind = 0; kind < NR_MEMORY_KINDS; kind++)
		table_column(table, kind_headings[kind],
			     COLUMN_RIGHT | COLUMN_FOLD);
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		table_row(table);
		table_cell(table, format_plain((uint64_t)node->id).text);
		add_size(table, node->total);
		for (enum memory_kind kind = 0; kind < NR_MEMORY_KINDS; kind++)
			add_size(table, node->memory[kind]);
	}
	table_print(table, screen);
	print_lack(screen, placement->unavailable[PART_NODES]);
}

/* Only a family's first row has its name. */
static void begin_row(struct table *table, const struct workload *family,
		      bool *named, const char *node)
{
	const struct process_state *first = family->first;
	char *name = NULL;

	if (!*named)
		name = xformat("%d %s", first->leader, first->comm ?: "");
	if (!*named && family->nr_processes > 1)
		xappend(&name, " ", "and %zu more", family->nr_processes - 1);
	*named = true;
	table_row(table);
	table_cell(table, name ?: "");
	table_cell(table, node);
	free(name);
}

static void add_memory(struct table *table, const struct workload *family,
		       uint64_t bytes)
{
	table_take_cell(table,
			family->has_memory ?
				xformat("%s%s", family->estimated ? "~" : "",
					format_bytes(bytes).text) :
				NULL);
}

static void add_family(struct table *table, const struct workload *family)
{
	uint64_t time = spread_total(&family->ran_on);
	struct spread nodes = {};
	bool named = false;

	spread_merge(&nodes, &family->ran_on);
	spread_merge(&nodes, &family->bytes);
	for_each_share(share, &nodes) {
		uint64_t part = spread_on(&family->ran_on, share->node);

		begin_row(table, family, &named,
			  share->node == NO_NODE ?
				  "?" :
				  figure_of("%d", share->node).text);
		table_cell(table,
			   time ? format_share(part, time).text : "idle");
		add_memory(table, family,
			   spread_on(&family->bytes, share->node));
	}
	if (family->swapped) {
		begin_row(table, family, &named, "swap");
		table_cell(table, "");
		add_memory(table, family, family->swapped);
	}
	if (!named)
		begin_row(table, family, &named, NULL);
	spread_free(&nodes);
}

static void print_families(const struct screen *screen,
			   const struct report *report)
{
	const struct placement *placement = report->snapshot->placement;
	const struct workloads *workloads = &report->workloads;
	size_t count = MIN(workloads->nr_families, MOST_FAMILIES);
	uint64_t omitted = placement->processes_omitted;
	struct table *table = table_new();

	screen_section(screen, "Processes, the busiest first");
	table_column(table, "PROCESS", COLUMN_SHORTEN);
	table_column(table, "NODE", COLUMN_RIGHT);
	table_column(table, "CPU TIME", COLUMN_RIGHT | COLUMN_FOLD);
	table_column(table, "MEMORY", COLUMN_RIGHT | COLUMN_FOLD);
	for (size_t i = 0; i < workloads->nr_families; i++) {
		if (i < count)
			add_family(table, &workloads->families[i]);
		else
			omitted += workloads->families[i].nr_processes;
	}
	table_print(table, screen);
	if (omitted)
		screen_paragraph(screen, INDENT, INDENT, "... and %s more",
				 format_count(omitted).text);
	print_lack(screen, placement->unavailable[PART_PROCESSES]);
}

void describe_placement(const struct screen *screen,
			const struct report *report)
{
	if (!report->snapshot->placement) {
		screen_paragraph(screen, 0, 0, "Placement was not taken.");
		return;
	}
	print_nodes(screen, report->snapshot->placement);
	print_families(screen, report);
}
