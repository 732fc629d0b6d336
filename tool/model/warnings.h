/* SPDX-License-Identifier: GPL-2.0 */
/* What makes a report less than exact, and what to do about it. */
#ifndef MEMNODE_MODEL_WARNINGS_H
#define MEMNODE_MODEL_WARNINGS_H

#include "model/report.h"

/* Fills @report->warnings from its sections. */
void warnings_collect(struct report *report);

#endif
