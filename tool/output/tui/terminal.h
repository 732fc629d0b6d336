/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, through ncursesw. However the tool ends, it is restored. */
#ifndef MEMNODE_OUTPUT_TUI_TERMINAL_H
#define MEMNODE_OUTPUT_TUI_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define NR_HEATS 4

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_TITLE,
	STYLE_HEADINGS,
	STYLE_SORTED,
	STYLE_SELECTED,
	STYLE_SELECTED_CROSSING,
	STYLE_KEY,
	STYLE_CROSSING,
	STYLE_ALERT,
	STYLE_GOOD,
	STYLE_EMPTY_CELL,
	STYLE_LOCAL_CELL, /* the coldest of NR_HEATS */
	STYLE_CROSS_CELL = STYLE_LOCAL_CELL + NR_HEATS,
	NR_STYLES = STYLE_CROSS_CELL + NR_HEATS
};

/* Other keys are their characters. */
enum press {
	PRESS_NONE = 0,
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_BACKSPACE = 0x7f,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_OTHER, /* also a resize */
};

/* Both are terminals, this job has them, and TERM can place the cursor. */
bool terminal_is_capable(int input, int output);

/* Keeps copies of the descriptors, which may then be redirected. */
int terminal_claim(int input, int output, struct error *error);

int terminal_open(struct error *error);
void terminal_close(void);

/*
 * Suspends the tool if that was asked for, and takes the terminal back once
 * the job is in the foreground, at its present size. Returns whether it has it.
 */
bool terminal_follow_job(void);

/* -1 while the job is in the background. */
int terminal_input_fd(void);

/* Does not wait. */
uint32_t terminal_key(void);

int terminal_width(void);
int terminal_height(void);
bool terminal_is_unicode(void);

/* Returns false, and nothing may be drawn, while in the background. */
bool terminal_begin_frame(void);
void terminal_end_frame(void);

/* Draws printable @text, cut at the edge. Returns the column after it. */
int terminal_put(int y, int x, enum style style, const char *text);
void terminal_fill(int y, int x, int width, enum style style);

/* The same in a field of @width, cut there too. */
void terminal_left(int y, int x, int width, enum style style, const char *text);
void terminal_right(int y, int x, int width, enum style style,
		    const char *text);

#endif
