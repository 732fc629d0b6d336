/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of all of a report's sections, as one table. */
#ifndef MEMNODE_OUTPUT_CSV_H
#define MEMNODE_OUTPUT_CSV_H

#include <stdio.h>

#include "analysis/report.h"
#include "output/csv_stream.h"

#define CSV_NODE_HEADINGS "home,alloc_node,free_node,cpu_node,to_node"

/* The columns follow from the query alone, so reports can share a header. */
void csv_report(FILE *file, const struct report *report, bool with_header);

/* The cells under CSV_NODE_HEADINGS. */
void csv_nodes(struct csv_stream *stream, const struct row *row);

/* Adds to @all the fields of @some that it has by no such name. */
void csv_add_fields(struct key_list *all, const struct key_list *some);

/* A cell for each of @all, which is empty unless @row is grouped @by it. */
void csv_fields(struct csv_stream *stream, const struct key_list *all,
		const struct key_list *by, const struct row *row);

#endif
