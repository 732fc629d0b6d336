/* SPDX-License-Identifier: GPL-2.0 */
/* A list of strings that it owns. All zeros is an empty one. */
#ifndef MEMNODE_UTIL_STRINGS_H
#define MEMNODE_UTIL_STRINGS_H

#include <stddef.h>

#include "util/macros.h"

struct strings {
	char **items;
	size_t count;
};

/* Both take over @text. The second drops it if it is NULL or already there. */
void strings_add(struct strings *strings, char *text);
void strings_add_once(struct strings *strings, char *text);

void strings_format(struct strings *strings, const char *format, ...)
	__printf(2, 3);

/* Adds a copy of each string of @more. */
void strings_extend(struct strings *strings, const struct strings *more);

/* Adds each part of a comma-separated list, empty ones too. */
void strings_split(struct strings *strings, const char *list);

void strings_free(struct strings *strings);

#endif
