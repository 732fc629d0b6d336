/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for people. Each result lasts to the end of the full expression. */
#ifndef MEMNODE_OUTPUT_FORMAT_H
#define MEMNODE_OUTPUT_FORMAT_H

#include <stdint.h>

struct figure {
	char text[32];
};

struct figure format_plain(uint64_t number); /* 1234567 */
struct figure format_hex(uint64_t number); /* 0x12d687 */
struct figure format_count(uint64_t count); /* 1,234,567 */
struct figure format_short(uint64_t count); /* 1.23M, in five columns */
struct figure format_bytes(uint64_t bytes); /* 1.2 MiB */
struct figure format_rate(uint64_t count, uint64_t nanoseconds); /* 1,234/s */

/* Never rounds some to none, or most to all. */
struct figure format_share(uint64_t part, uint64_t whole); /* 12.3% */

#endif
