/* SPDX-License-Identifier: GPL-2.0 */
/* Text for a terminal or a pipe. Whatever is written here stays text. */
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

struct screen {
	FILE *stream;
	size_t width;
	bool can_bold;
};

/* The width is COLUMNS, or else the terminal's, or else 80. */
void screen_init(struct screen *screen, FILE *stream);

void screen_bold(const struct screen *screen, bool on);

enum heat {
	HEAT_NONE,
	HEAT_LOW,
	HEAT_MEDIUM,
	HEAT_HIGH
};

enum heat heat_of(uint64_t part, uint64_t whole);

/* Colours what follows, if the screen can be bold; HEAT_NONE ends that. */
void screen_heat(const struct screen *screen, enum heat heat);

void screen_pad(const struct screen *screen, size_t columns);

/*
 * Ends a line of which @used columns are written, with text that begins at
 * @indent and wraps there. If that leaves little room, it goes underneath.
 */
void screen_finish_line(const struct screen *screen, size_t used, size_t indent,
			const char *raw);

/* Whole lines, the first of which begins at @indent and the rest at @hang. */
void screen_paragraph(const struct screen *screen, size_t indent, size_t hang,
		      const char *format, ...) __printf(4, 5);

void screen_title(const struct screen *screen, const char *title);

#endif
