/* SPDX-License-Identifier: GPL-2.0 */
/* Cheap random numbers for sampling, in any context. This file also builds in user space. */
#ifndef MN_RANDOM_H
#define MN_RANDOM_H

#include <linux/hash.h>
#include <linux/types.h>

/* Any value of *@state is a good seed. */
static inline u32 mn_random_below(u64 *state, u32 limit)
{
	u64 mixed = *state += GOLDEN_RATIO_64;

	mixed = (mixed ^ mixed >> 32) * GOLDEN_RATIO_64;
	mixed = (mixed ^ mixed >> 29) * GOLDEN_RATIO_64;
	return (mixed >> 32) * limit >> 32;
}

#endif
