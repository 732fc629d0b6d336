/* SPDX-License-Identifier: GPL-2.0 */
/* A hold's samples, on their way from the module's CPUs to a snapshot. */
#ifndef MEMNODE_SOURCE_MODULE_FEED_H
#define MEMNODE_SOURCE_MODULE_FEED_H

#include "model/row_table.h"
#include "resolve/symbols/data_mappings.h"
#include "resolve/symbols/user.h"
#include "source/module/module.h"

/* All zeros is one that was never started. */
struct feed {
	bool running;
	const char *unavailable; /* an atom: why it could not start */
	struct sampling sampling;
	uint32_t keys; /* enum memnode_key */
	int timer; /* readable when it is time to drain */
	struct data_mappings *mappings; /* if they are to be named */
	struct access_table table;
	bool needs_names; /* a sample refers to a record yet to be described */
};

/* Between HOLD and the first WINDOW. A failure is left in @feed->unavailable. */
void feed_start(struct feed *feed, struct module *module,
		const struct status *status, const struct hold *hold,
		struct names *names);
void feed_close(struct feed *feed);

/* Whether the module may run out of room unless it is drained now. */
bool feed_is_due(const struct feed *feed);

/* Takes in the samples that the last WINDOW handed over. */
int feed_collect(struct feed *feed, struct module *module,
		 struct user_symbols *symbols, struct names *names,
		 struct error *error);

#endif
