/* SPDX-License-Identifier: GPL-2.0 */
/* Data types for people: the share resolved, a layout and contended lines. */
#ifndef MEMNODE_OUTPUT_TEXT_TYPES_H
#define MEMNODE_OUTPUT_TEXT_TYPES_H

#include "analysis/report.h"
#include "output/table.h"

void text_type_summary(const struct screen *screen,
		       const struct type_summary *summary);
void text_layout(const struct screen *screen, const struct layout *layout);
void text_contention(const struct screen *screen, const struct report *report);

/* A column of "reads/writes" for each node of @all. Free the headings later. */
void text_node_columns(struct table *table, const struct traffic *all,
		       struct strings *headings);
void text_node_cells(struct table *table, const struct traffic *all,
		     const struct traffic *part);

#endif
