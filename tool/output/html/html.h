/* SPDX-License-Identifier: GPL-2.0 */
/* A report as one web page: its data in JSON, and page/ to draw that. */
#ifndef MEMNODE_OUTPUT_HTML_HTML_H
#define MEMNODE_OUTPUT_HTML_HTML_H

#include <stdio.h>

#include "analysis/report.h"
#include "analysis/timeline.h"

/* Each table has this many rows that cross nodes, and as many that do not. */
#define DEFAULT_HTML_ROWS 100
#define MAX_HTML_ROWS 1000

/* @report must be of a capture. */
void html_report(FILE *file, const struct report *report,
		 const struct timeline *timeline);

#endif
