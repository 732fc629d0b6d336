/* SPDX-License-Identifier: GPL-2.0 */
/* A capture as bytes: a header, then compressed chunks with checksums. */
#ifndef MEMNODE_SOURCE_CAPTURE_CHUNK_H
#define MEMNODE_SOURCE_CAPTURE_CHUNK_H

#include <stdio.h>

#include "source/capture/wire.h"
#include "util/error.h"

/* It changes only if an older reader would get a newer capture wrong. */
#define CAPTURE_VERSION 1

enum chunk_kind {
	CHUNK_RUN = 1,
	CHUNK_INTERVAL = 2,
	CHUNK_END = 3,
};

enum chunk_status {
	CHUNK_WHOLE,
	CHUNK_CUT_SHORT,
	CHUNK_DAMAGED,
	CHUNK_TOO_LARGE,
	CHUNK_UNREADABLE, /* with errno set */
};

/* A failure of these two is left in @stream. */
void chunk_write_file_header(FILE *stream);
void chunk_write(FILE *stream, enum chunk_kind kind,
		 const struct buffer *records);

/* Whether @stream begins as a capture of any version does. */
bool chunk_is_capture(FILE *stream);

/* Says what else the file is, if it is no capture that this release reads. */
int chunk_read_file_header(FILE *stream, const char *name, struct error *error);

/* Replaces the contents of @records. *@kind may be one of a later release. */
enum chunk_status chunk_read(FILE *stream, uint32_t *kind,
			     struct buffer *records);

#endif
