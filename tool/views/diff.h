/* SPDX-License-Identifier: GPL-2.0 */
/* A comparison of two captures, in each format. */
#ifndef MEMNODE_VIEWS_DIFF_H
#define MEMNODE_VIEWS_DIFF_H

#include "model/comparison.h"
#include "views/format.h"
#include "views/screen.h"

void text_diff(const struct screen *screen,
	       const struct comparison *comparison);
void json_diff(FILE *file, const struct comparison *comparison);
void csv_diff(FILE *file, const struct comparison *comparison);

struct figure format_per_second(double rate); /* 1,234 or 0.25 */
struct figure format_change(const struct change *change); /* -12.5% or new */

#endif
