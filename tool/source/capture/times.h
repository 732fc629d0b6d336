/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A row's first and last time, as a capture has them. Whole times would take
 * more room than all the rest of a sample.
 */
#ifndef MEMNODE_SOURCE_CAPTURE_TIMES_H
#define MEMNODE_SOURCE_CAPTURE_TIMES_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Turns @last into 1 plus the milliseconds until the interval's @end, and
 * @first into those until @last. Unknown times stay 0.
 */
void times_pack(uint64_t *first, uint64_t *last, uint64_t end);

/* Undoes that, to the millisecond. It fails on a time before the clock began. */
bool times_unpack(uint64_t *first, uint64_t *last, uint64_t end);

#endif
