/* SPDX-License-Identifier: GPL-2.0 */
/* Where reports and captures go. A run that fails leaves an old file intact. */
#ifndef MEMNODE_CMD_OUTPUT_H
#define MEMNODE_CMD_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"
#include "util/file.h"

/* What @stream writes to, until the first flush after output_claim(). */
enum output_stage {
	OUTPUT_FINAL, /* the real thing */
	OUTPUT_CREATED, /* a file that was not there, to be removed on failure */
	OUTPUT_DRAFT, /* @replacement */
	OUTPUT_SPOOL, /* memory, to be copied over @target */
};

/* All zeros is a closed one. */
struct output {
	FILE *stream;
	const char *name;
	bool is_file;
	bool claimed;
	bool reader_left; /* which is no failure */
	enum output_stage stage;
	struct replacement replacement;
	int target;
};

/* Opens @path for reports, or takes @fallback if that is NULL. */
int output_open(struct output *output, const char *path, FILE *fallback,
		struct error *error);

/* Opens a private file for a capture, which will keep an existing one as a backup. */
int output_open_capture(struct output *output, const char *path,
			struct error *error);

/* Fails if @path, which may be NULL, is a capture, as no report may replace one. */
int output_spare_capture(const char *path, struct error *error);

/*
 * Lets the next flush replace the file's old contents. Unless that flush
 * succeeds, output_close() leaves the file as it was.
 */
void output_claim(struct output *output);

/* Both report any write that has failed. After a failure, only close it. */
int output_flush(struct output *output, struct error *error);
int output_close(struct output *output, struct error *error);

#endif
