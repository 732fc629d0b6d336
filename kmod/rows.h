/* SPDX-License-Identifier: GPL-2.0 */
/* The end of counter rows, which are origins and outcomes. Needs mn_lock. */
#ifndef MN_ROWS_H
#define MN_ROWS_H

#include "fold.h"

void mn_gc_rows(const struct mn_fold *fold);
void mn_gc_forget_hold(unsigned int hold);

#endif
