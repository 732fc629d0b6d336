/* SPDX-License-Identifier: GPL-2.0 */
/* Which resctrl group each task is in. */
#ifndef MEMNODE_SOURCE_RESCTRL_RESCTRL_SEATS_H
#define MEMNODE_SOURCE_RESCTRL_RESCTRL_SEATS_H

#include "source/resctrl/resctrl.h"

/* All zeros is an empty one. */
struct seats {
	struct strings groups;
	struct hash_table by_tid;
};

/* Adds the tasks of one group, and adds them to @tasks unless that is NULL. */
void seats_read_group(struct seats *seats, const char *group,
		      struct id_set *tasks);
void seats_read_all(struct seats *seats);

/* The root, for a task of no group that was read. */
const char *seat_of(const struct seats *seats, pid_t tid);
void seats_free(struct seats *seats);

#endif
