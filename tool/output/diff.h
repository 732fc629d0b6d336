/* SPDX-License-Identifier: GPL-2.0 */
/* A comparison of two captures, in each format. */
#ifndef MEMNODE_OUTPUT_DIFF_H
#define MEMNODE_OUTPUT_DIFF_H

#include "analysis/comparison.h"
#include "output/format.h"
#include "output/screen.h"

void text_diff(const struct screen *screen,
	       const struct comparison *comparison);
void json_diff(FILE *file, const struct comparison *comparison);
void csv_diff(FILE *file, const struct comparison *comparison);

/* Such as "Remote allocations". */
const char *share_title(enum memnode_tracker tracker, enum share_kind kind);

struct figure format_growth(
	const struct share_change *change); /* -12.5% or new */

#endif
