// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "views/findings.h"
#include "views/format.h"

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

	if (!findings->sought || (terse && !findings->count))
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

static struct figure share_of(const struct finding *finding)
{
	return format_share(finding->count, finding->total);
}

static void print_change(const struct screen *screen,
			 const struct finding_change *change)
{
	const char *title = finding_terms[change->kind].title;

	switch (change->fate) {
	case FATE_NEW:
		screen_paragraph(screen, INDENT, SUBINDENT, "New: %s (%s)",
				 title, share_of(change->new).text);
		break;
	case FATE_REMAINS:
		screen_paragraph(screen, INDENT, SUBINDENT,
				 "Remains: %s (%s, was %s)", title,
				 share_of(change->new).text,
				 share_of(change->old).text);
		break;
	case FATE_CLEARED:
		screen_paragraph(screen, INDENT, SUBINDENT,
				 "Cleared: %s (was %s)", title,
				 share_of(change->old).text);
		break;
	default:
		screen_paragraph(
			screen, INDENT, SUBINDENT,
			"Not compared: %s (not measured in the %s: %s)", title,
			change->old ? "new" : "old",
			blind_spot_reason(change->kind, change->blind));
	}
}

void text_finding_changes(const struct screen *screen,
			  const struct finding_changes *changes)
{
	if (!changes->count)
		return;

	fputc('\n', screen->stream);
	screen_title(screen, "Findings");
	for (size_t i = 0; i < changes->count; i++)
		print_change(screen, &changes->items[i]);
}
