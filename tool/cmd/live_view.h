/* SPDX-License-Identifier: GPL-2.0 */
/* --live: a run that also shows the memory that the standing hold has tracked. */
#ifndef MEMNODE_CMD_LIVE_VIEW_H
#define MEMNODE_CMD_LIVE_VIEW_H

#include "cmd/options.h"
#include "source/module/module.h"

/* Sets the defaults and adapts @hold. Fails if @standing lacks what is asked for. */
int live_view_plan(struct options *options, const struct standing *standing,
		   struct hold *hold, struct error *error);

/* Adds to an empty @by those of the owner that are among the keys @recorded. */
void live_view_default_keys(struct key_list *by, uint32_t recorded);

#endif
