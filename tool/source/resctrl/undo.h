/* SPDX-License-Identifier: GPL-2.0 */
/* What a run has changed in resctrl: the groups it made, the tasks it moved. */
#ifndef MEMNODE_SOURCE_RESCTRL_UNDO_H
#define MEMNODE_SOURCE_RESCTRL_UNDO_H

#include "source/resctrl/resctrl.h"

struct undo {
	char *name; /* "memnode-PID-START"; its groups add "-NUMBER" */
	uint64_t nr_groups; /* ever named */
	struct group_map moved; /* from where, and when by task_clock() */
	pid_t cleaner;
	int pipe_fd; /* the cleaner acts when this closes */
};

/* First cleans up after runs that have died. */
int undo_begin(struct undo *undo, struct error *error);

/* Puts all tasks back, and removes all groups. */
void undo_end(struct undo *undo);

/* Returns a new string: a directory for another group under @control. */
char *undo_name_group(struct undo *undo, const char *control);

/* Whether a group was made by any run of memnodectl. */
bool group_is_of_a_run(const char *group);

/* Call it before a task is taken from @old_group. Returns 0 or an errno value. */
int undo_note_move(struct undo *undo, pid_t tid, const char *old_group);

/* Moves a task out of @group, to where it would be without this run. */
void undo_move(const struct undo *undo, pid_t tid, const char *group);

/* Moves all tasks out of @group in that way, and removes it. */
void undo_remove_group(const struct undo *undo, const char *group);

#endif
