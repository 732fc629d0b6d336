/* SPDX-License-Identifier: GPL-2.0 */
/* What a run can learn from the tracking that was there before it. */
#ifndef MEMNODE_SOURCE_MODULE_OLDER_H
#define MEMNODE_SOURCE_MODULE_OLDER_H

#include "source/module/module.h"

/* All zeros is nothing. */
struct older {
	uint64_t mark; /* records with lesser ids are not of this run */
	uint32_t uncollected; /* keys of this run that those may lack */
	uint32_t borrowed; /* keys that start records, for findings to name */
};

/* Fills all but the mark, and has @hold's samples say what start knows. */
void older_plan(struct older *older, const struct status *status,
		struct hold *hold);

/* Whether start's live rows can say how much of @scope's memory is tracked. */
bool older_knows_members(const struct standing *standing,
			 const struct scope *scope);

/* Notes in @origin, if it is older, which keys it lacks. */
void older_mark_origin(const struct older *older, struct origin *origin);

#endif
