/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the tasks and cgroups in the store still exist. Call from the initial namespaces. */
#ifndef MN_GONE_H
#define MN_GONE_H

#include <linux/types.h>

bool mn_thread_is_gone(u32 tid);
bool mn_process_is_gone(u32 pid, u64 start_time);
bool mn_program_is_gone(u32 pid, u64 program);

/* Needs mn_lock. The heirs are good until entries are next freed. */
void mn_cgroups_find_heirs(void);

#endif
