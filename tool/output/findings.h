/* SPDX-License-Identifier: GPL-2.0 */
/* Findings in words, for every format. */
#ifndef MEMNODE_OUTPUT_FINDINGS_H
#define MEMNODE_OUTPUT_FINDINGS_H

#include "analysis/finding_changes.h"
#include "analysis/report.h"
#include "output/json/stream.h"
#include "output/screen.h"

#define NOTHING_STANDS_OUT "Nothing stands out in what was measured."

const char *finding_title(const struct finding *finding);

/* These return new strings, with names from the machine not yet escaped. */
char *finding_sentence(const struct finding *finding);
char *finding_advice(const struct finding *finding);

/* A sentence on what could not be looked for, or NULL if everything was. */
char *findings_unmeasured(const struct findings *findings);

/* Why one kind could not be looked for. */
const char *blind_spot_reason(enum finding_kind kind, enum blind_spot spot);

/* With @terse, only the findings' sentences, and so perhaps nothing. */
void text_findings(const struct screen *screen, const struct findings *findings,
		   bool terse);
void json_put_findings(struct json_stream *stream,
		       const struct findings *findings);

/* For diff. The text is empty if neither report has a finding. */
void text_finding_changes(const struct screen *screen,
			  const struct finding_changes *changes);
void json_put_finding_changes(struct json_stream *stream,
			      const struct finding_changes *changes);

#endif
