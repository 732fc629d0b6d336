/* SPDX-License-Identifier: GPL-2.0 */
/*
 * While the screen has the terminal, what the command or the tool itself would
 * write there is kept for later, and the command reads no keys.
 */
#ifndef MEMNODE_CMD_REDIRECT_H
#define MEMNODE_CMD_REDIRECT_H

#include "util/error.h"

#define REDIRECT_KIB 256

/* Redirects those standard descriptors that are terminals. */
int redirect_begin(struct error *error);

/* Call redirect_read() when this, unless -1, is readable. */
int redirect_fd(void);
void redirect_read(void);

/*
 * Gives the descriptors back, and writes the last REDIRECT_KIB that were
 * kept. It may be called again, for what a command has written since, and is
 * called at exit.
 */
void redirect_end(void);

#endif
