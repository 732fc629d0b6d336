/* SPDX-License-Identifier: GPL-2.0 */
/* The answer of "where", for people and for programs. */
#ifndef MEMNODE_OUTPUT_WHERE_H
#define MEMNODE_OUTPUT_WHERE_H

#include "model/placement.h"
#include "output/screen.h"

void text_where(const struct screen *screen, const struct topology *topology,
		const struct placement *placement);
void json_where(FILE *file, const struct placement *placement);

#endif
