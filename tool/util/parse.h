/* SPDX-License-Identifier: GPL-2.0 */
/* Strict parsers: no signs, no blanks, and no wrapping around. */
#ifndef MEMNODE_UTIL_PARSE_H
#define MEMNODE_UTIL_PARSE_H

#include <stdbool.h>
#include <stdint.h>

/* Reads a decimal number of at most @max, and moves *@text past it. */
bool parse_digits(const char **text, uint64_t max, uint64_t *number);

/* The same for a whole string. */
bool parse_number(const char *text, uint64_t max, uint64_t *number);

/* The same as parse_digits() for "3-5", or for "3", which is "3-3". */
bool parse_range(const char **text, uint64_t max, uint64_t *first,
		 uint64_t *last);

/* Reads a number such as "2" or "0.25". */
bool parse_decimal(const char *text, uint64_t *billionths);

/* Reads such a number of seconds, or a time with units: "500ms", "1m30s". */
bool parse_seconds(const char *text, uint64_t *nanoseconds);

#endif
