/* SPDX-License-Identifier: GPL-2.0 */
/* What --help prints. */
#ifndef MEMNODE_COMMANDS_HELP_H
#define MEMNODE_COMMANDS_HELP_H

#include <stdio.h>

#include "commands/command.h"

/* @commands ends with NULL. */
void help_overview(FILE *stream, const struct command *const *commands);
void help_command(FILE *stream, const struct command *command);

#endif
