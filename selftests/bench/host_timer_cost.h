/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions that mn_x86_locate() takes, counted by single steps. */
#ifndef BENCH_HOST_TIMER_COST_H
#define BENCH_HOST_TIMER_COST_H

#include "access/x86/locate.h"

unsigned long mean_cost(const struct mn_x86_state *states, size_t count);

#endif
