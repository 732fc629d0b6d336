/* SPDX-License-Identifier: GPL-2.0 */
/* The time, in nanoseconds. */
#ifndef MEMNODE_UTIL_CLOCK_H
#define MEMNODE_UTIL_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "util/macros.h"

#define NO_DEADLINE UINT64_MAX

static inline uint64_t clock_nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}

static inline uint64_t monotonic_now(void)
{
	return clock_nanoseconds(CLOCK_MONOTONIC);
}

static inline double to_seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_SEC;
}

#endif
