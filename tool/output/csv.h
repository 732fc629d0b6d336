/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of all sections, as one table of CSV. */
#ifndef MEMNODE_OUTPUT_CSV_H
#define MEMNODE_OUTPUT_CSV_H

#include <stdio.h>

#include "analysis/comparison.h"

/* The columns follow from the query alone, so reports can share a header. */
void csv_report(FILE *file, const struct report *report, bool with_header);
void csv_diff(FILE *file, const struct comparison *comparison);

#endif
