// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "output/findings.h"
#include "output/format.h"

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

/* Of a finding that the new report lacks, what is left of its accesses. */
static void print_remote_samples(const struct screen *screen,
				 const struct finding_change *change,
				 const struct share *shares)
{
	const struct share *old = &shares[SIDE_OLD], *new = &shares[SIDE_NEW];

	screen_paragraph(
		screen, INDENT, SUBINDENT,
		change->fate == FATE_CLEARED ?
			"Cleared: %s (was %s); %s of the samples are remote, was %s" :
			"Not fixed: %s (was %s) is no longer found, but %s of the samples are remote, was %s",
		finding_terms[change->kind].title, share_of(change->old).text,
		format_share(new->count, new->total).text,
		format_share(old->count, old->total).text);
}

static void print_change(const struct screen *screen,
			 const struct finding_change *change,
			 const struct share *remote)
{
	const char *title = finding_terms[change->kind].title;

	switch (change->fate) {
	case FATE_NEW:
		screen_paragraph(screen, INDENT, SUBINDENT, "New: %s (%s)",
				 title, share_of(change->new).text);
		break;
	case FATE_REMAINS:
		if (!change->new)
			print_remote_samples(screen, change, remote);
		else
			screen_paragraph(screen, INDENT, SUBINDENT,
					 "Remains: %s (%s, was %s)", title,
					 share_of(change->new).text,
					 share_of(change->old).text);
		break;
	case FATE_CLEARED:
		if (finding_is_of_remote_accesses(change->kind))
			print_remote_samples(screen, change, remote);
		else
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
		print_change(screen, &changes->items[i],
			     changes->remote_samples.sides);
}
