/* SPDX-License-Identifier: GPL-2.0 */
/* Ctrl-C, and waiting without missing it. */
#ifndef MEMNODE_CMD_SIGNALS_H
#define MEMNODE_CMD_SIGNALS_H

#include <poll.h>
#include <stdbool.h>

#include "util/clock.h"

/*
 * From here on SIGINT and SIGTERM ask the tool to stop, and SIGPIPE does no
 * harm. Asking again later ends it at once, in case it is stuck.
 */
void signals_catch(void);

/* For a child: go back to how the tool was started. */
void signals_restore(void);

/* The signal that asked the tool to stop, or 0. */
int signals_stop(void);

/* Whether a terminal sent that signal, and so to the command as well. */
bool signals_stop_was_typed(void);

/*
 * Waits for @fds or until @deadline, by monotonic_now(). Any signal since the
 * last call, SIGCHLD too, ends the wait.
 */
void signals_poll(struct pollfd *fds, nfds_t count, uint64_t deadline);

#endif
