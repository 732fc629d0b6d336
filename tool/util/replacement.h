/* SPDX-License-Identifier: GPL-2.0 */
/* A file's next contents, which its readers see whole or not at all. */
#ifndef MEMNODE_UTIL_REPLACEMENT_H
#define MEMNODE_UTIL_REPLACEMENT_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

#define BACKUP_SUFFIX ".old"

enum replacement_kind {
	REPLACE_ALIKE, /* with the owner and mode of the old file */
	REPLACE_AND_KEEP, /* with mode 0600; the old file gets BACKUP_SUFFIX */
};

/* All zeros is none. */
struct replacement {
	FILE *stream;
	char *path;
	char *temporary; /* NULL while the new file has no name */
	enum replacement_kind kind;
};

/* False for a device, a pipe or the like, which a rename would destroy. */
bool is_replaceable(const char *path);

/* If this succeeds, write to @stream and call one of the next three. */
int replacement_begin(struct replacement *replacement, const char *path,
		      enum replacement_kind kind, struct error *error);

/* If this fails, the file is as it was. */
int replacement_commit(struct replacement *replacement, struct error *error);

/*
 * The same, once the contents are on the disk. If it succeeds, @stream stays
 * open for more, and is the caller's to close.
 */
int replacement_install(struct replacement *replacement, struct error *error);

void replacement_abandon(struct replacement *replacement);

#endif
