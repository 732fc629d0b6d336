/* SPDX-License-Identifier: GPL-2.0 */
/* A change to what a process has mapped. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_MAPPING_EVENT_H
#define MEMNODE_RESOLVE_SYMBOLS_MAPPING_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "resolve/symbols/elf_file.h"

enum followed {
	FOLLOW_CODE, /* executable mappings */
	FOLLOW_DATA, /* all mappings, and never by build id */
};

/* The kernel names a file by build id if it can, and else by inode. */
struct file_identity {
	struct build_id build_id;
	dev_t device;
	uint64_t inode;
	uint32_t generation; /* 0 if unknown */
};

struct mapped_range {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* of @start, in the file */
	uint64_t time; /* since when it is mapped */
};

enum mapping_event_type {
	MAPPING_EVENT_MAP,
	MAPPING_EVENT_FORK,
	MAPPING_EVENT_EXEC,
	MAPPING_EVENT_EXIT, /* of the leader; other threads may live on */
};

struct mapping_event {
	enum mapping_event_type type;
	uint64_t time;
	pid_t pid;
	pid_t parent; /* FORK only */

	/* MAP only */
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct file_identity identity;
	const char *path; /* or a name such as "[vdso]" */
	bool from_proc; /* so the generation is not known */
};

typedef void mapping_event_fn(void *context, const struct mapping_event *event);

#endif
