/* SPDX-License-Identifier: GPL-2.0 */
/* Cells of RFC 4180, of which a spreadsheet takes none for a formula. */
#ifndef MEMNODE_OUTPUT_CSV_STREAM_H
#define MEMNODE_OUTPUT_CSV_STREAM_H

#include <stdio.h>

#include "model/value.h"
#include "util/macros.h"

struct csv_stream {
	FILE *file;
	bool needs_comma;
};

/* NULL, a null value and NO_NODE each make an empty cell. */
void csv_text(struct csv_stream *stream, const char *raw);
void csv_value(struct csv_stream *stream, struct value value);
void csv_node(struct csv_stream *stream, int node);
void csv_labels(struct csv_stream *stream, uint32_t labels);

/* For the tool's own words and numbers, which are written as they are. */
void csv_plain(struct csv_stream *stream, const char *format, ...)
	__printf(2, 3);

void csv_end_line(struct csv_stream *stream);

#endif
