/* SPDX-License-Identifier: GPL-2.0 */
/* Sums of bandwidth: over rows, and over intervals. */
#ifndef MEMNODE_SOURCE_RESCTRL_TOTALS_H
#define MEMNODE_SOURCE_RESCTRL_TOTALS_H

#include "model/bandwidth.h"

/* Sums the rows of one thread and domain, filters them, and ranks them. */
void bandwidth_finish(struct bandwidth *bandwidth, const struct query *query);

/*
 * Adds up the bytes, and keeps the latest occupancy. Threads stay apart only
 * @by_thread. A @sum of all zeros is an empty one.
 */
void bandwidth_sum_add(struct bandwidth *sum, const struct bandwidth *interval,
		       bool by_thread);

#endif
