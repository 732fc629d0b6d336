/* SPDX-License-Identifier: GPL-2.0 */
/* A report, in the format that the command line asks for. */
#ifndef MEMNODE_CMD_PRINT_H
#define MEMNODE_CMD_PRINT_H

#include <stdio.h>

#include "cmd/options.h"
#include "analysis/report.h"

/* Whether the output is for people. */
static inline bool prints_text(const struct options *options)
{
	return !options->json && !options->csv && !options->folded;
}

/* @is_first says that nothing has been printed before it. */
void report_print(FILE *stream, const struct report *report,
		  const struct options *options, bool is_first);

#endif
