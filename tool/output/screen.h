/* SPDX-License-Identifier: GPL-2.0 */
/* Styled and wrapped text, for a stream or for the full screen to draw. */
#ifndef MEMNODE_OUTPUT_SCREEN_H
#define MEMNODE_OUTPUT_SCREEN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/macros.h"

/* Of everything under a title. */
#define INDENT 2
#define SUBINDENT 4
/* Between columns. */
#define GAP 2

/* Printable text in one style, within one line. */
struct text_span {
	size_t line, column;
	bool bold;
	char *text;
};

/* Text kept in memory, without leading blank lines. All zeros is empty. */
struct document {
	struct text_span *spans;
	size_t nr_spans, nr_lines;
	size_t column; /* of the next span */
	bool bold; /* the same */
};

struct screen {
	FILE *stream;
	size_t width;
	bool styled; /* @stream takes escape codes */
	struct document *document; /* if set, it takes the place of @stream */
};

enum heat {
	HEAT_NONE,
	HEAT_LOW,
	HEAT_MEDIUM,
	HEAT_HIGH
};

/* The width is COLUMNS, or else the terminal's, or else 80. */
void screen_init(struct screen *screen, FILE *stream);

/* Style what follows. A document has no colours. */
void screen_bold(const struct screen *screen, bool on);
void screen_heat(const struct screen *screen, enum heat heat);

/* Writes part of a line. Names must be printable already. */
void screen_printf(const struct screen *screen, const char *format, ...)
	__printf(2, 3);
void screen_pad(const struct screen *screen, size_t columns);
void screen_newline(const struct screen *screen);

/* An escaped line in bold; for a section, after a blank one. */
void screen_title(const struct screen *screen, const char *raw);
void screen_section(const struct screen *screen, const char *raw);

/*
 * Ends a line of which @used columns are written, with @raw escaped and wrapped
 * at @indent. If that leaves little room, the text goes underneath.
 */
void screen_finish_line(const struct screen *screen, size_t used, size_t indent,
			const char *raw);

/* Escapes and wraps. The first line begins at @indent, and the rest at @hang. */
void screen_paragraph(const struct screen *screen, size_t indent, size_t hang,
		      const char *format, ...) __printf(4, 5);

/* Leaves it empty. */
void document_free(struct document *document);

#endif
