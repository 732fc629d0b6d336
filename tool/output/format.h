/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for people. Each result lasts to the end of the full expression. */
#ifndef MEMNODE_OUTPUT_FORMAT_H
#define MEMNODE_OUTPUT_FORMAT_H

#include <stdint.h>

#include "util/macros.h"

struct figure {
	char text[32];
};

struct figure figure_of(const char *format, ...) __printf(1, 2);
struct figure format_plain(uint64_t number); /* 1234567 */
struct figure format_hex(uint64_t number); /* 0x12d687 */
struct figure format_seconds(uint64_t nanoseconds); /* 0.001234567 */
struct figure format_count(uint64_t count); /* 1,234,567 */
struct figure format_short(uint64_t count); /* 1.23M, in five columns */
struct figure format_bytes(uint64_t bytes); /* 1.2 MiB */

/* For rates, @nanoseconds must not be 0. */
uint64_t per_second(uint64_t count, uint64_t nanoseconds);
struct figure format_rate(uint64_t count, uint64_t nanoseconds); /* 1,234/s */
struct figure format_short_rate(uint64_t count, uint64_t nanoseconds); /* <1 */

/* Gives 0% and 100% only if they are exact. */
struct figure format_share(uint64_t part, uint64_t whole); /* 12.3% */

#endif
