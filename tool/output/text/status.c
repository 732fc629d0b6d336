// SPDX-License-Identifier: GPL-2.0
/* The answer of "status", as text. */
#include <stdlib.h>
#include <string.h>
#include <string.h>

#include "output/bandwidth.h"
#include "output/text/parts.h"
#include "output/text/text.h"
#include "util/alloc.h"
#include "util/clock.h"

#define LABEL_WIDTH 12

/* @one and @many end the sentence for one node, and for several. */
static void print_note(const struct screen *screen, size_t indent,
		       const struct node_set *nodes, const char *one,
		       const char *many)
{
	char *list = node_set_text(nodes);

	if (list && strpbrk(list, ",-"))
		screen_paragraph(screen, indent, indent + INDENT,
				 "Nodes %s %s.", list, many);
	else if (list)
		screen_paragraph(screen, indent, indent + INDENT, "Node %s %s.",
				 list, one);
	free(list);
}

void text_topology_notes(const struct screen *screen,
			 const struct topology *topology, size_t indent)
{
	struct node_set memoryless = {}, cpuless = {};

	if (topology->nr_nodes == 1)
		screen_paragraph(
			screen, indent, indent + INDENT,
			"There is only one node, so nothing can cross nodes or be remote.");

	for (size_t i = 0; i < topology->nr_nodes; i++) {
		const struct node *node = &topology->nodes[i];

		if (node->cpus[0] && !node->memory_bytes)
			node_set_add(&memoryless, node->id);
		else if (!node->cpus[0] && node->memory_bytes)
			node_set_add(&cpuless, node->id);
	}
	print_note(
		screen, indent, &memoryless,
		"has no memory: that its allocations are remote is unavoidable",
		"have no memory: that their allocations are remote is unavoidable");
	print_note(screen, indent, &cpuless,
		   "has no CPUs: its memory is remote to all",
		   "have no CPUs: their memory is remote to all");
}

static void print_nodes(const struct screen *screen,
			const struct topology *topology)
{
	struct table *table = table_new();

	table_column(table, "NODE", COLUMN_RIGHT);
	table_column(table, "MEMORY", COLUMN_RIGHT);
	table_column(table, "FREE", COLUMN_RIGHT | COLUMN_SPARE);
	table_column(table, "CPUS", COLUMN_FOLD);

	for (size_t i = 0; i < topology->nr_nodes; i++) {
		const struct node *node = &topology->nodes[i];

		table_row(table);
		table_cell(table, format_plain((uint64_t)node->id).text);
		if (node->memory_bytes) {
			table_cell(table,
				   format_bytes(node->memory_bytes).text);
			table_cell(table, format_bytes(node->free_bytes).text);
		} else {
			table_cell(table, "none");
			table_cell(table, NULL);
		}
		table_cell(table, node->cpus[0] ? node->cpus : "none");
	}
	table_print(table, screen);
	text_topology_notes(screen, topology, INDENT);
}

/* Takes over @text. */
static void print_item(const struct screen *screen, const char *label,
		       char *text)
{
	screen_printf(screen, "%*s%s", INDENT, "", label);
	screen_finish_line(screen, INDENT + strlen(label), INDENT + LABEL_WIDTH,
			   text);
	free(text);
}

static struct figure number_or_unknown(struct value value)
{
	return value.type ? format_plain(value.number) :
			    (struct figure){ "unknown" };
}

static bool is_zero(struct value value)
{
	return value.type == VALUE_NUMBER && !value.number;
}

static void print_memory(const struct screen *screen,
			 const struct status *status)
{
	static const char *const uses[NR_MEMORY_USES] = {
		[MEMORY_RECORDS] = "page records",
		[MEMORY_OBJECTS] = "the slab object table",
		[MEMORY_NODES] = "the nodes' tables",
		[MEMORY_CPUS] = "the CPUs' caches",
		[MEMORY_OTHER] = "scopes and saved names",
		[MEMORY_ACCESS] = "samples of accesses",
	};
	struct value total = status_total_memory(status);

	if (!total.type) {
		print_item(screen, "Memory", xstrcopy("unknown"));
		return;
	}
	print_item(screen, "Memory", xstrcopy(format_bytes(total.number).text));
	for (enum memory_use use = 0; use < NR_MEMORY_USES; use++) {
		uint64_t bytes = status->memory_bytes[use].number;

		if (bytes)
			screen_paragraph(screen, INDENT + LABEL_WIDTH,
					 INDENT + LABEL_WIDTH, "%10s for %s",
					 format_bytes(bytes).text, uses[use]);
	}
}

char *text_standing(const struct standing *standing)
{
	char *keys = recorded_key_names(standing->keys), *text = NULL;

	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		if (standing->trackers & BIT(i))
			xappend(&text, " ", "--%s", trackers[i].name);
	}
	xappend(&text, " ", "--by %s", keys);
	if (standing->overhead)
		xappend(&text, " ", "--overhead %g",
			overhead_percent(standing->overhead));
	else
		xappend(&text, " ", "--exact");
	xappend(&text, ", ", "%ssince %.3f",
		standing->scoped ? "in a scope, " : "",
		to_seconds(standing->since));
	free(keys);
	return text;
}

static void print_module(const struct screen *screen,
			 const struct status *status)
{
	const struct standing *standing = &status->standing;

	screen_section(screen, "Module");
	print_item(screen, "Release",
		   xformat("%s%s", status->version,
			   strcmp(status->version, MEMNODE_VERSION) ?
				   " (memnodectl is " MEMNODE_VERSION ")" :
				   ""));
	print_item(screen, "Holds",
		   xformat("%s of %s%s", number_or_unknown(status->holds).text,
			   number_or_unknown(status->max_holds).text,
			   is_zero(status->holds) ? ", so it is idle" : ""));
	print_item(screen, "Started",
		   standing->present ? text_standing(standing) :
				       xstrcopy("no; see 'memnodectl start'"));
	if (standing->passed_over)
		print_item(
			screen, "Sampled",
			xformat("%s of the objects and stacks were recorded, to keep to the ceiling",
				format_share(standing->recorded,
					     standing->recorded +
						     standing->passed_over)
					.text));
	print_memory(screen, status);
	print_item(
		screen, "Parameters",
		xformat("rows=%s%s scope_rows=%s object_mb=%s%s access_rows=%s",
			number_or_unknown(status->rows).text,
			is_zero(status->rows) ? " (they grow)" : "",
			number_or_unknown(status->scope_rows).text,
			number_or_unknown(status->object_mb).text,
			is_zero(status->object_mb) ? " (sized from RAM)" : "",
			number_or_unknown(status->access_rows).text));
}

static void print_path(const struct screen *screen, const struct path *path)
{
	const char *coverage = coverage_name(path->coverage);
	char *text = xstrcopy(path->name);

	if (path->detail && path->detail[0])
		xappend(&text, ": ", "%s", path->detail);
	print_item(screen, coverage ?: "unknown", text);
}

static void print_sources(const struct screen *screen,
			  const struct status *status)
{
	for (enum memnode_source i = 0; i < NR_SOURCES; i++) {
		const struct source_status *source = &status->sources[i];
		const struct sampling sampling = { .source = i };
		char *text;

		if (source->problem)
			text = xformat("Unavailable: %s.", source->problem);
		else
			text = xformat("Available%s%s. %s",
				       source->pmu ? " on " : "",
				       source->pmu ?: "",
				       sampling_meaning(&sampling));
		print_item(screen, source_name(i), text);
	}
}

static void print_coverage(const struct screen *screen,
			   const struct status *status,
			   enum memnode_tracker tracker)
{
	const struct coverage *coverage = &status->coverage;

	screen_section(screen, trackers[tracker].title);
	if (!(status->trackers & BIT(tracker)))
		screen_paragraph(screen, INDENT, INDENT,
				 "Unavailable: " TRACKER_MISSING ".");
	else if (tracker == MEMNODE_TRACKER_ACCESS)
		print_sources(screen, status);

	for (size_t i = 0; i < coverage->nr_paths; i++) {
		if (coverage->paths[i].tracker == tracker)
			print_path(screen, &coverage->paths[i]);
	}
}

void text_status(const struct screen *screen, const struct topology *topology,
		 const struct status *status)
{
	screen_title(screen, "Nodes");
	print_nodes(screen, topology);
	if (!status)
		return;

	print_module(screen, status);
	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++)
		print_coverage(screen, status, i);
	text_bandwidth_status(screen, status->bandwidth_problem);
}
