/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows that were read in mid-window, so that the module could drop them. Those
 * that the hold's keys cannot tell apart are merged: other clients may have the
 * module split them without end.
 */
#ifndef MEMNODE_MODEL_BACKLOG_H
#define MEMNODE_MODEL_BACKLOG_H

#include "model/keys.h"

/* All zeros but for @by is an empty one. */
struct backlog {
	struct key_list by;
	struct row **rows;
	size_t count;
	struct hash_table index;
};

/* Adds the counter rows of @snapshot, whose names have been resolved. */
void backlog_add(struct backlog *backlog, const struct snapshot *snapshot);

/* Has the next names_prune() keep what the rows refer to. */
void backlog_keep_names(const struct backlog *backlog);

/* Empties it into @snapshot or, if that is NULL, just empties it. */
void backlog_move(struct backlog *backlog, struct snapshot *snapshot);

#endif
