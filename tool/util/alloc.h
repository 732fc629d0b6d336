/* SPDX-License-Identifier: GPL-2.0 */
/* Memory, strings and arrays. Running out of memory ends the program. */
#ifndef MEMNODE_UTIL_ALLOC_H
#define MEMNODE_UTIL_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#include "util/macros.h"

_Noreturn void out_of_memory(void);
void *must_exist(void *allocation) __attribute__((returns_nonnull));

/* libiberty, which is linked too, has taken the usual names. */
void *xzalloc(size_t count, size_t size);
char *xstrcopy(const char *text); /* NULL gives NULL */
char *xvformat(const char *format, va_list args) __printf(1, 0);
char *xformat(const char *format, ...) __printf(1, 2);

/* Extends *@text, which may be NULL, with @separator between the parts. */
void xappend(char **text, const char *separator, const char *format, ...)
	__printf(3, 4);

void *array_grow(void *array, size_t count, size_t size);

/*
 * Appends a zeroed element to an array that only this macro has allocated,
 * and yields its address. The capacity follows from the count.
 */
#define array_push(array, count)                                      \
	({                                                            \
		(array) = array_grow(array, count, sizeof(*(array))); \
		&(array)[(count)++];                                  \
	})

/* Such an array is NULL while it is empty, which qsort() does not allow. */
#define array_sort(array, count, compare) \
	((count) ? qsort(array, count, sizeof(*(array)), compare) : (void)0)

/* A list that owns its strings. All zeros is an empty one. */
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
