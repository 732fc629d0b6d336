/* SPDX-License-Identifier: GPL-2.0 */
/* What makes a report less than exact, and what to do about it. */
#ifndef MEMNODE_ANALYSIS_WARNINGS_H
#define MEMNODE_ANALYSIS_WARNINGS_H

#include "analysis/report.h"

/* Fills @report->warnings from its sections. */
void warnings_collect(struct report *report);

#endif
