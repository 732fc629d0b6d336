/* SPDX-License-Identifier: GPL-2.0 */
/* The full screen of watch, in parts, so that any source can feed it. */
#ifndef MEMNODE_CMD_WATCH_H
#define MEMNODE_CMD_WATCH_H

#include "cmd/session.h"

/* Whether the reports would go to a terminal that can be a screen. */
bool watch_screen_fits(const struct options *options);

/* Takes over the terminal. Call it before the command is forked. */
int watch_screen_begin(const struct options *options, struct error *error);

/* In place of session_loop(). */
int watch_screen_show(struct session *session);

#endif
