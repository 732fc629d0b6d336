/* SPDX-License-Identifier: GPL-2.0 */
/* Reads that the timer source can sample. */
#ifndef SELFTESTS_SCAN_H
#define SELFTESTS_SCAN_H

#include <stddef.h>
#include <stdint.h>

/* Of the calling thread, in nanoseconds. */
uint64_t cpu_time(void);
/* Reads all of the memory again and again, in scan(), for @time of CPU time. */
void scan_for(const char *memory, size_t size, uint64_t time);

#endif
