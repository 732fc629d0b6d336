// SPDX-License-Identifier: GPL-2.0
/* A report's findings as text. */
#include <stdlib.h>

#include "output/text/parts.h"
#include "output/words.h"

/* Under the text that follows "1. ". */
#define HANG 3

/* A terminal folds a long command, but a line break would spoil it for pasting. */
static void print_fix(const struct screen *screen,
		      const struct diagnosis *cause, size_t indent)
{
	const char *label = cause->report->facts->recording ?
				    "Fix, as of then" :
				    "Fix";

	if (screen->document) {
		screen_paragraph(screen, indent, indent + INDENT, "%s: %s",
				 label, cause->fix);
		return;
	}
	screen_pad(screen, indent);
	screen_printf(screen, "%s: %s", label, cause->fix);
	screen_newline(screen);
}

void text_finding(const struct screen *screen, const struct finding *finding,
		  size_t rank, size_t indent, enum finding_detail detail)
{
	const size_t hang = indent + HANG;
	char *text;

	screen_bold(screen, true);
	screen_paragraph(screen, indent, hang, "%zu. %s%s", rank,
			 finding_title(finding),
			 finding->hedged ? " (may be harmless)" : "");
	screen_bold(screen, false);
	if (detail == FINDING_TITLE)
		return;
	text = finding_sentence(finding);
	screen_paragraph(screen, hang, hang, "%s", text);
	free(text);
	if (detail == FINDING_EVIDENCE)
		return;

	text = finding_gain(finding);
	if (text)
		screen_paragraph(screen, hang, hang, "Gain: %s.", text);
	free(text);
	text = finding_advice(finding);
	screen_paragraph(screen, hang, hang, "Try: %s", text);
	free(text);
	if (finding->cause.fix)
		print_fix(screen, &finding->cause, hang);
}

void text_findings(const struct screen *screen, const struct findings *findings,
		   bool terse)
{
	char *unmeasured;

	if (!findings->enabled || (terse && !findings->count))
		return;

	screen_section(screen, "Findings");
	for (size_t i = 0; i < findings->count; i++)
		text_finding(screen, &findings->items[i], i + 1, INDENT,
			     terse ? FINDING_EVIDENCE : FINDING_ADVICE);
	if (findings->omitted)
		screen_paragraph(screen, INDENT, INDENT,
				 "... and %zu more of less weight",
				 findings->omitted);
	if (!findings->count)
		screen_paragraph(screen, INDENT, INDENT, "%s",
				 findings_none_text(findings));

	unmeasured = terse ? NULL : findings_unmeasured(findings);
	if (unmeasured)
		screen_paragraph(screen, INDENT, SUBINDENT, "%s", unmeasured);
	free(unmeasured);
}
