/* SPDX-License-Identifier: GPL-2.0 */
/*
 * While the screen has the terminal, what the command or the tool itself would
 * write there is set aside, and the command reads no keys.
 */
#ifndef MEMNODE_CMD_ASIDE_H
#define MEMNODE_CMD_ASIDE_H

#include "util/error.h"

#define ASIDE_KIB 256

/* Redirects those standard descriptors that are terminals. */
int aside_begin(struct error *error);

/* Call aside_read() when this, unless -1, is readable. */
int aside_fd(void);
void aside_read(void);

/*
 * Gives the descriptors back, and writes the last ASIDE_KIB that were set
 * aside. It may be called again, for what a command has written since, and is
 * called at exit.
 */
void aside_end(void);

#endif
