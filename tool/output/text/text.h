/* SPDX-License-Identifier: GPL-2.0 */
/* Text for people. */
#ifndef MEMNODE_OUTPUT_TEXT_TEXT_H
#define MEMNODE_OUTPUT_TEXT_TEXT_H

#include "analysis/comparison.h"
#include "model/residency.h"
#include "output/format.h"
#include "output/screen.h"

void text_report(const struct screen *screen, const struct report *report);
void text_diagnosis(const struct screen *screen, const struct report *report);
void text_diff(const struct screen *screen,
	       const struct comparison *comparison);
void text_where(const struct screen *screen, const struct topology *topology,
		const struct residency *residency);

/* @status is NULL if the module could not be reached. */
void text_status(const struct screen *screen, const struct topology *topology,
		 const struct status *status);

/* Returns a new string, with the flags that would start such a hold. */
char *text_standing(const struct standing *standing);

/* Such as "Remote allocations". */
const char *share_title(enum memnode_tracker tracker, enum share_kind kind);

/* Such as "-12.5%" or "new". */
struct figure format_growth(const struct share_change *change);

#endif
