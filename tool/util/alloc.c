// SPDX-License-Identifier: GPL-2.0
/*
 * Allocation that exits when memory runs out, and the strings, arrays and
 * string lists that are built on it.
 */
#include "util/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void out_of_memory(void)
{
	fputs("memnodectl: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *must_exist(void *allocation)
{
	if (!allocation)
		out_of_memory();
	return allocation;
}

void *xzalloc(size_t count, size_t size)
{
	return must_exist(calloc(count ?: 1, size));
}

char *xstrcopy(const char *text)
{
	return text ? must_exist(strdup(text)) : NULL;
}

char *xvformat(const char *format, va_list args)
{
	char *text;

	return must_exist(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xformat(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvformat(format, args);
	va_end(args);
	return text;
}

void xappend(char **text, const char *separator, const char *format, ...)
{
	char *head = *text, *tail;
	va_list args;

	va_start(args, format);
	tail = xvformat(format, args);
	va_end(args);

	*text = head ? xformat("%s%s%s", head, separator, tail) :
		       xstrcopy(tail);
	free(head);
	free(tail);
}

void *array_grow(void *array, size_t count, size_t size)
{
	/* It is full whenever the count is 0 or a power of two. */
	if (!(count & (count - 1)))
		array = must_exist(
			reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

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
