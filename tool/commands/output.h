/* SPDX-License-Identifier: GPL-2.0 */
/* Where reports go. */
#ifndef MEMNODE_COMMANDS_OUTPUT_H
#define MEMNODE_COMMANDS_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

/* All zeros is a closed one. */
struct output {
	FILE *stream;
	const char *name;
	bool is_file;
	bool created; /* by us, and not yet claimed */
	bool reader_left; /* which is no failure */
};

/*
 * Opens @path, or takes @fallback if that is NULL. A file keeps its contents
 * until output_claim(); without that call, output_close() leaves no trace.
 */
int output_open(struct output *output, const char *path, FILE *fallback,
		struct error *error);
int output_claim(struct output *output, struct error *error);

/* Both report any write that has failed. */
int output_flush(struct output *output, struct error *error);
int output_close(struct output *output, struct error *error);

#endif
