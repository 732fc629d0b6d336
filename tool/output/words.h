/* SPDX-License-Identifier: GPL-2.0 */
/* Sentences that several formats share. Names in them are not yet escaped. */
#ifndef MEMNODE_OUTPUT_WORDS_H
#define MEMNODE_OUTPUT_WORDS_H

#include "analysis/report.h"

#define NOTHING_STANDS_OUT "Nothing stands out in what was measured."

const char *finding_title(const struct finding *finding);

/* Why findings of @kind could not be looked for. */
const char *skip_reason_text(enum finding_kind kind, enum skip_reason reason);

/* What to say in place of a table that has no rows. */
const char *query_no_rows(const struct query *query,
			  enum memnode_tracker tracker);

/* The rest return new strings. */
char *finding_sentence(const struct finding *finding);
char *finding_advice(const struct finding *finding);

/* What could not be looked for, or NULL if everything was. */
char *findings_unmeasured(const struct findings *findings);

/* Such as "on db1, Linux 6.12, at 2026-01-31 09:00:00 UTC". */
char *recording_describe(const struct recording *recording);

/* What was measured, and through which filters. */
char *query_subject(const struct query *query, const struct run_facts *facts);

#endif
