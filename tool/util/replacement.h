/* SPDX-License-Identifier: GPL-2.0 */
/* A file's next contents, which its readers see whole or not at all. */
#ifndef MEMNODE_UTIL_REPLACEMENT_H
#define MEMNODE_UTIL_REPLACEMENT_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

struct replacement {
	FILE *stream;
	char *path, *temporary;
};

/* False for a device, a pipe or the like, which a rename would destroy. */
bool is_replaceable(const char *path);

/* If this succeeds, write to @stream and call one of the next two. */
int replacement_begin(struct replacement *replacement, const char *path,
		      struct error *error);

/* If this fails, the file is as it was. */
int replacement_commit(struct replacement *replacement, struct error *error);
void replacement_abandon(struct replacement *replacement);

#endif
