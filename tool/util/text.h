/* SPDX-License-Identifier: GPL-2.0 */
/* Names from the machine are arbitrary bytes. These make text of them. */
#ifndef MEMNODE_UTIL_TEXT_H
#define MEMNODE_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* @list ends with NULL. Either argument may be NULL, which gives false. */
bool is_among(const char *text, const char *const *list);

/* Returns the length of the character at @text, or 0 if it is not UTF-8. */
size_t utf8_decode(const char *text, uint32_t *code);

/* Whether a terminal might act on the character, or hide or reorder text. */
bool is_control_character(uint32_t code);

/*
 * Both return a new string with some bytes spelt \xNN: those that are not
 * UTF-8, and for text_printable() also all that this locale cannot show.
 */
char *text_valid(const char *raw);
char *text_printable(const char *raw);

/* The same for a file: control characters are spelt out, whatever the locale. */
char *text_plain(const char *raw);

/* Returns a new string of printable ASCII, which sh reads as the one word @raw. */
char *text_shell_word(const char *raw);

/* The rest take printable text, and measure in terminal columns. */
size_t text_width(const char *text);

/* The length in bytes of the longest start of @text that fits in @width. */
size_t text_prefix(const char *text, size_t width);

/* Returns a new string, with "..." for the middle if @text does not fit. */
char *text_shorten(const char *text, size_t width);

#endif
