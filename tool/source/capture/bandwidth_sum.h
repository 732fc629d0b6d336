/* SPDX-License-Identifier: GPL-2.0 */
/* The bandwidth of many intervals. */
#ifndef MEMNODE_SOURCE_CAPTURE_BANDWIDTH_SUM_H
#define MEMNODE_SOURCE_CAPTURE_BANDWIDTH_SUM_H

#include "model/bandwidth.h"

/*
 * Adds up the bytes, and keeps the latest occupancy. Threads stay apart only
 * @by_thread. A @sum of all zeros is an empty one.
 */
void bandwidth_sum_add(struct bandwidth *sum, const struct bandwidth *interval,
		       bool by_thread);

#endif
