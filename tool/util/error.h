/* SPDX-License-Identifier: GPL-2.0 */
/* Failures, as one line that gives the cause and the remedy. */
#ifndef MEMNODE_UTIL_ERROR_H
#define MEMNODE_UTIL_ERROR_H

#include "util/macros.h"

struct error {
	char text[1024];
};

/* Both return -1. The second appends what the errno value @code means. */
int error_set(struct error *error, const char *format, ...) __printf(2, 3);
int error_system(struct error *error, int code, const char *format, ...)
	__printf(3, 4);

/* Prints one line on standard error, whatever bytes the arguments hold. */
void complain(const char *format, ...) __printf(1, 2);

#endif
