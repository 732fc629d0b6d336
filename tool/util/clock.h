/* SPDX-License-Identifier: GPL-2.0 */
/* The time, in nanoseconds. */
#ifndef MEMNODE_UTIL_CLOCK_H
#define MEMNODE_UTIL_CLOCK_H

#include <poll.h>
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

/* ppoll() until @deadline, by monotonic_now(). */
static inline void poll_until(struct pollfd *fds, nfds_t count,
			      uint64_t deadline, const sigset_t *mask)
{
	const uint64_t now = monotonic_now();
	const uint64_t left = deadline > now ? deadline - now : 0;
	const struct timespec timeout = {
		.tv_sec = (time_t)(left / NSEC_PER_SEC),
		.tv_nsec = (long)(left % NSEC_PER_SEC),
	};

	ppoll(fds, count, deadline == NO_DEADLINE ? NULL : &timeout, mask);
}

static inline double to_seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_SEC;
}

#endif
