// SPDX-License-Identifier: GPL-2.0
/* A report's findings as text. */
#include <stdlib.h>

#include "output/text/parts.h"
#include "output/words.h"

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

	screen_section(screen, "Findings");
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
