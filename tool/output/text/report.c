// SPDX-License-Identifier: GPL-2.0
/* A report as text: its heading, findings, sections and warnings. */
#include <stdlib.h>

#include "output/bandwidth.h"
#include "output/format.h"
#include "output/text/parts.h"
#include "output/text/text.h"
#include "output/words.h"
#include "util/alloc.h"

/* Under the text that follows "1. ". */
#define HANG (INDENT + 3)

static void print_finding(const struct screen *screen,
			  const struct finding *finding, size_t rank,
			  bool terse)
{
	char *sentence = finding_sentence(finding);
	char *advice = finding_advice(finding);

	screen_bold(screen, true);
	screen_paragraph(screen, INDENT, HANG, "%zu. %s%s", rank,
			 finding_title(finding),
			 finding->hedged ? " (may be harmless)" : "");
	screen_bold(screen, false);
	screen_paragraph(screen, HANG, HANG, "%s", sentence);
	if (!terse)
		screen_paragraph(screen, HANG, HANG, "Try: %s", advice);
	free(sentence);
	free(advice);
}

void text_findings(const struct screen *screen, const struct findings *findings,
		   bool terse)
{
	char *unmeasured;

	if (!findings->enabled || (terse && !findings->count))
		return;

	fputc('\n', screen->stream);
	screen_title(screen, "Findings");
	for (size_t i = 0; i < findings->count; i++)
		print_finding(screen, &findings->items[i], i + 1, terse);
	if (findings->omitted)
		screen_paragraph(screen, INDENT, INDENT,
				 "... and %zu more of less weight",
				 findings->omitted);
	if (!findings->count)
		screen_paragraph(screen, INDENT, INDENT, NOTHING_STANDS_OUT);

	unmeasured = terse ? NULL : findings_unmeasured(findings);
	if (unmeasured)
		screen_paragraph(screen, INDENT, SUBINDENT, "%s", unmeasured);
	free(unmeasured);
}

static void print_heading(const struct screen *screen,
			  const struct report *report)
{
	const struct snapshot *snapshot = report->snapshot;
	char *subject = query_subject(report->query, report->facts);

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
				 query_no_rows(report->query,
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
