/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the tasks and cgroups in the store still exist. Call from the initial namespaces. */
#ifndef MN_GONE_H
#define MN_GONE_H

#include <linux/types.h>

bool mn_thread_is_dead(u32 tid);
bool mn_process_is_dead(u32 pid, u64 start_time);
bool mn_program_is_dead(u32 pid, u64 program);

/* Needs mn_lock. The heirs are good until entries are next freed. */
void forward_dead_cgroups(void);

#endif
