/* SPDX-License-Identifier: GPL-2.0 */
/* The names behind the ids in the module's rows. */
#ifndef MEMNODE_SOURCE_MODULE_LIVE_NAMES_H
#define MEMNODE_SOURCE_MODULE_LIVE_NAMES_H

#include "source/module/live.h"

uint32_t live_name_dumps(const struct hold *hold);
int live_ask_names(struct live *live, uint32_t dumps, uint64_t since,
		   struct decoder *decoder, struct error *error);
int live_fetch_names(struct live *live, struct decoder *decoder,
		     struct error *error);
size_t live_mark_nameless_rows(struct snapshot *snapshot, uint32_t dumps);
void live_resolve(struct live *live, struct snapshot *snapshot);
void live_prune_names(struct live *live);

#endif
