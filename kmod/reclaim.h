/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the cohort tables from filling as windows go by. All of it needs mn_lock. */
#ifndef MN_RECLAIM_H
#define MN_RECLAIM_H

#include "fold.h"

void mn_gc_cohorts(u64 epoch, const struct mn_fold *fold);
void mn_store_interrupt_dumps(void);
void mn_cohorts_clear(enum memnode_tracker tracker);
u32 mn_store_dump_seq(void);

#endif
