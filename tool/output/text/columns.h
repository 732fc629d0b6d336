/* SPDX-License-Identifier: GPL-2.0 */
/* The breakdowns of --columns, as text. */
#ifndef MEMNODE_OUTPUT_TEXT_COLUMNS_H
#define MEMNODE_OUTPUT_TEXT_COLUMNS_H

#include "analysis/report.h"
#include "output/table.h"

#define MAX_HEADING 24

/* A column for each class that some group has. All zeros is none. */
struct columns {
	struct share_column {
		enum aspect aspect;
		unsigned int bucket;
		char heading[MAX_HEADING];
	} items[NR_ASPECTS * NR_CLASSES];
	size_t count;
	bool with_latency;
};

/* @columns must outlive @table. */
void columns_add(struct columns *columns, struct table *table,
		 const struct groups *groups);
void columns_fill(const struct columns *columns, struct table *table,
		  const struct group *group);

/* Returns a new string with each class's share or the mean latency, or NULL. */
char *text_aspect(const struct breakdown *breakdown, enum aspect aspect);

/* The same for the whole section, or why a column is unavailable. */
void text_breakdowns(const struct screen *screen, const struct report *report,
		     const struct section *section);

#endif
