/* SPDX-License-Identifier: GPL-2.0 */
/* CLOCK_MONOTONIC as the kernel stamps events, in nanoseconds. */
#ifndef MEMNODE_OS_KERNEL_CLOCK_H
#define MEMNODE_OS_KERNEL_CLOCK_H

#include <stdint.h>
#include <time.h>

uint64_t kernel_clock_now(void);

/* How long ago the wall clock showed @when; negative for the future. */
int64_t kernel_clock_age(const struct timespec *when);

#endif
