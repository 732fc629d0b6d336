// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "output/bandwidth.h"
#include "output/findings.h"
#include "output/recording.h"
#include "output/text/text.h"
#include "output/text/columns.h"
#include "output/text/types.h"

static void describe_globs(char **text, const char *flag,
			   const struct strings *globs)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (i)
			xappend(text, ",", "%s", globs->items[i]);
		else
			xappend(text, ", ", "%s %s", flag, globs->items[i]);
	}
}

static void describe_nodes(char **text, const struct node_set *nodes)
{
	const char *separator = ", node ";

	for (int id = 0; id < MAX_NODES; id++) {
		if (node_set_has(nodes, id)) {
			xappend(text, separator, "%d", id);
			separator = ",";
		}
	}
}

char *text_subject(const struct query *query, const struct run_facts *facts)
{
	char *subject = xstrcopy(facts->subject);

	describe_nodes(&subject, &query->nodes);
	describe_globs(&subject, "site", &query->sites);
	describe_globs(&subject, "module", &query->modules);
	describe_globs(&subject, "cache", &query->caches);
	if (query_filters_file(query))
		xappend(&subject, ", ", "file %s:%" PRIu64, query->file.device,
			query->file.inode);
	return subject;
}

static void print_heading(const struct screen *screen,
			  const struct report *report)
{
	const struct snapshot *snapshot = report->snapshot;
	char *subject = text_subject(report->query, report->facts);

	screen_paragraph(screen, 0, INDENT, "[%.3f] %.2f seconds of %s",
			 (double)snapshot->start / NSEC_PER_SEC,
			 (double)(snapshot->end - snapshot->start) /
				 NSEC_PER_SEC,
			 subject);
	free(subject);
	if (report->facts->recording) {
		char *origin = recording_describe(report->facts->recording);

		screen_paragraph(screen, 0, INDENT, "Recorded %s", origin);
		free(origin);
	}

	/* A node that came and went has still had counts. */
	if (snapshot->topology.nr_nodes > 1 || report->axis.count == 1)
		text_topology_notes(screen, &snapshot->topology, 0);
}

const char *text_nothing_listed(const struct query *query,
				enum memnode_tracker tracker)
{
	if (tracker == MEMNODE_TRACKER_ACCESS)
		return query->cross_node || query->remote ?
			       "No remote accesses were sampled." :
			       "No accesses were sampled.";
	if (query->live)
		return "No such memory is tracked.";
	if (query->cross_node && query->remote)
		return "No cross-node frees of remote memory were seen.";
	if (query->cross_node)
		return "No cross-node frees were seen.";
	if (query->remote)
		return "No remote allocations were seen.";
	return "No allocations or frees were seen.";
}

void text_section_totals(const struct screen *screen,
			 const struct report *report,
			 const struct section *section)
{
	bool sampled = section->tracker == MEMNODE_TRACKER_ACCESS;

	fputc('\n', screen->stream);
	screen_title(screen, trackers[section->tracker].title);
	if (section->unavailable) {
		screen_paragraph(screen, INDENT, INDENT, "Unavailable: %s.",
				 section->unavailable);
		return;
	}

	if (sampled)
		text_sampling(screen, &report->facts->sampling);
	if (report->query->live)
		text_live_nodes(screen, report, section);
	else if (report->axis.count > 1)
		text_matrices(screen, report, section);
	text_summary(screen, report, section);
	if (sampled) {
		text_residency(screen, report);
		text_breakdowns(screen, report, section);
		text_type_summary(screen, &report->types);
	}
}

static void print_section(const struct screen *screen,
			  const struct report *report,
			  const struct section *section)
{
	text_section_totals(screen, report, section);
	if (section->unavailable)
		return;

	fputc('\n', screen->stream);
	if (report->layout)
		text_layout(screen, report->layout);
	else if (report->query->lines)
		text_contention(screen, report);
	else if (section->rows.count || section->rows.omitted)
		text_rows(screen, section);
	else
		screen_paragraph(screen, INDENT, INDENT, "%s",
				 text_nothing_listed(report->query,
						     section->tracker));

	if (section->moves.count) {
		fputc('\n', screen->stream);
		screen_title(screen, "Moved pages");
		text_moves(screen, section);
	}
}

void text_report(const struct screen *screen, const struct report *report)
{
	print_heading(screen, report);
	text_findings(screen, &report->findings, report->query->terse_findings);
	for (size_t i = 0; i < report->nr_sections; i++)
		print_section(screen, report, &report->sections[i]);
	if (report->facts->bandwidth)
		text_bandwidth(screen, report->facts->bandwidth);

	if (report->warnings.count)
		fputc('\n', screen->stream);
	for (size_t i = 0; i < report->warnings.count; i++)
		screen_paragraph(screen, 0, INDENT, "Warning: %s",
				 report->warnings.items[i]);
}
