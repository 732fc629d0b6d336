/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's file: private, and never in the place of data that would be lost. */
#ifndef MEMNODE_COMMANDS_CAPTURE_FILE_H
#define MEMNODE_COMMANDS_CAPTURE_FILE_H

#include "commands/output.h"

/*
 * As output_open() and output_claim(). The file is a new one, under another
 * name until it is claimed; only then does an existing one become @path.old.
 */
int capture_file_open(struct output *output, const char *path,
		      struct error *error);
int capture_file_claim(struct output *output, const char *path,
		       struct error *error);

#endif
