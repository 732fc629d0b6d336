/* SPDX-License-Identifier: GPL-2.0 */
/* A section's rows as folded stacks, which flame graph tools read. */
#ifndef MEMNODE_OUTPUT_FOLDED_H
#define MEMNODE_OUTPUT_FOLDED_H

#include <stdio.h>

#include "analysis/report.h"

/* @report must have one section, as counts of different things do not add up. */
void folded_report(FILE *file, const struct report *report);

#endif
