/* SPDX-License-Identifier: GPL-2.0 */
/* "watch" as a full screen. */
#ifndef MEMNODE_CMD_WATCH_SCREEN_H
#define MEMNODE_CMD_WATCH_SCREEN_H

#include "cmd/collector.h"
#include "cmd/session.h"

/* Whether the reports would go to a terminal that can be a screen. */
bool watch_screen_fits(const struct options *options);

/* As session_run(), with every key recorded and the terminal taken over. */
int watch_screen_run(struct options *options, size_t text_rows);

/* The parts of that, for a source other than the module. */
int watch_screen_begin(const struct options *options, struct error *error);
int watch_screen_show(struct session *session,
		      const struct interval_source *source);

#endif
