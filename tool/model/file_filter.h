/* SPDX-License-Identifier: GPL-2.0 */
/* The file that --id names. */
#ifndef MEMNODE_MODEL_FILE_FILTER_H
#define MEMNODE_MODEL_FILE_FILTER_H

#include <sys/types.h>

#include "model/access.h"

/* All zeros is none. */
struct file_filter {
	const char *text; /* as it was typed */
	char device[sizeof("4294967295:4294967295")];
	dev_t device_number;
	uint64_t inode;
	struct value generation;
};

/* Reads MAJOR:MINOR:INODE[:GENERATION]. Returns false if @text is not that. */
bool file_filter_parse(struct file_filter *filter, const char *text);

/* A generation counts only if both have one. */
bool file_filter_passes(const struct file_filter *filter,
			const struct file_id *file);

#endif
