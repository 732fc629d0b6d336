/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The accesses of many intervals, in bounded memory. A capture has every key,
 * so most of its samples have a row each. When there are too many, they first
 * lose the detail that the report does not need, and only then their names.
 */
#ifndef MEMNODE_SOURCE_CAPTURE_SAMPLES_H
#define MEMNODE_SOURCE_CAPTURE_SAMPLES_H

#include "source/capture/selection.h"
#include "model/access_table.h"

/* All zeros but for the first two members is an empty one. */
struct samples {
	const struct selection *selection;
	struct names *names;
	struct access_table table;
	bool thinned;
};

void samples_add(struct samples *samples, const struct row *row);

/* Empties it into the rows of @snapshot. Call samples_free() in any case. */
void samples_move(struct samples *samples, struct snapshot *snapshot);
void samples_free(struct samples *samples);

#endif
