/* SPDX-License-Identifier: GPL-2.0 */
/* The small text files of /proc and /sys. */
#ifndef MEMNODE_UTIL_FILE_H
#define MEMNODE_UTIL_FILE_H

#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

/* Returns a new string without the last newline, or NULL with errno set. */
char *file_read(const char *path_format, ...) __printf(1, 2);

/* Finds @label in such a file's text, and reads the number after it. */
bool file_field(const char *text, const char *label, uint64_t *number);

#endif
