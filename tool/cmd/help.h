/* SPDX-License-Identifier: GPL-2.0 */
/* What --help prints. */
#ifndef MEMNODE_CMD_HELP_H
#define MEMNODE_CMD_HELP_H

#include <stdio.h>

#include "cmd/command.h"

void help_overview(FILE *stream);
void help_command(FILE *stream, const struct command *command);

#endif
