/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program when memory runs out. */
#ifndef MEMNODE_UTIL_ALLOC_H
#define MEMNODE_UTIL_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#include "util/macros.h"

_Noreturn void out_of_memory(void);
void *must_exist(void *allocation) __attribute__((returns_nonnull));

/* libiberty, which is linked too, has taken the usual names. */
void *xzalloc(size_t count, size_t size);
char *xstrcopy(const char *text);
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

/* qsort() must not be given the NULL that an empty such array is. */
#define array_sort(array, count, compare) \
	((count) ? qsort(array, count, sizeof(*(array)), compare) : (void)0)

#endif
