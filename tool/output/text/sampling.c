// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/alloc.h"
#include "output/format.h"
#include "output/text/text.h"

void text_sampling(const struct screen *screen, const struct sampling *sampling)
{
	char *text = xstrcopy(source_name(sampling->source));

	if (sampling->pmu)
		xappend(&text, " ", "(%s)", sampling->pmu);
	if (sampling->frequency)
		xappend(&text, ", ", "%s Hz on each CPU",
			format_count(sampling->frequency).text);
	else
		xappend(&text, ", ", "every one");
	if (sampling->load_latency)
		xappend(&text, ", ", "loads of %s cycles or more",
			format_count(sampling->load_latency).text);

	screen_paragraph(screen, INDENT, SUBINDENT, "Source: %s. %s", text,
			 sampling_meaning(sampling));
	if (sampling->passed_over)
		screen_paragraph(screen, INDENT, SUBINDENT, "Not %s.",
				 sampling->passed_over);
	fputc('\n', screen->stream);
	free(text);
}

void text_residency(const struct screen *screen, const struct report *report)
{
	const struct snapshot *snapshot = report->snapshot;
	struct value resident = snapshot->resident_bytes;
	struct value tracked = snapshot->tracked_bytes;
	char *text = NULL;

	if (resident.type)
		text = xformat("about %s resident",
			       format_bytes(resident.number).text);
	if (tracked.type)
		xappend(&text, "; ", "%s tracked since it was allocated",
			format_bytes(tracked.number).text);
	else if (text && !report->facts->sampling.joined)
		xappend(&text, "; ", "allocations were not tracked");
	if (text)
		screen_paragraph(screen, INDENT, SUBINDENT, "Memory: %s.",
				 text);
	free(text);
}
