/* SPDX-License-Identifier: GPL-2.0 */
/* What to tell someone who gives a command a flag that it does not take. */
#ifndef MEMNODE_CMD_UNKNOWN_FLAG_H
#define MEMNODE_CMD_UNKNOWN_FLAG_H

#include "cmd/command.h"

/* @word is "-x", "--name" or "--name=VALUE". Returns -1. */
int unknown_flag(const struct command *command, const char *word,
		 struct error *error);

#endif
