// SPDX-License-Identifier: GPL-2.0
/* A growing list of strings. */
#include "util/strings.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

void strings_add(struct strings *strings, char *text)
{
	*array_push(strings->items, strings->count) = text;
}

void strings_add_once(struct strings *strings, char *text)
{
	if (!text)
		return;

	for (size_t i = 0; i < strings->count; i++) {
		if (!strcmp(strings->items[i], text)) {
			free(text);
			return;
		}
	}
	strings_add(strings, text);
}

void strings_format(struct strings *strings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strings_add(strings, xvformat(format, args));
	va_end(args);
}

void strings_extend(struct strings *strings, const struct strings *more)
{
	for (size_t i = 0; i < more->count; i++)
		strings_add(strings, xstrcopy(more->items[i]));
}

void strings_split(struct strings *strings, const char *list)
{
	do {
		size_t length = strcspn(list, ",");

		strings_add(strings, must_exist(strndup(list, length)));
		list += length;
	} while (*list++);
}

void strings_free(struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->items[i]);
	free(strings->items);
	*strings = (struct strings){};
}
