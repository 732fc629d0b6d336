/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to what processes have mapped, from all CPUs, in order of time. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_MAPPING_EVENTS_H
#define MEMNODE_RESOLVE_SYMBOLS_MAPPING_EVENTS_H

#include <linux/perf_event.h>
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

#define NOTHING_MISSED UINT64_MAX

struct event_stream;

/* Returns NULL and sets errno on failure. */
struct event_stream *event_stream_open(enum followed followed);
void event_stream_close(struct event_stream *stream);

int event_stream_fd(const struct event_stream *stream);
uint64_t event_stream_lost(const struct event_stream *stream);

/*
 * Empties the rings into memory, and returns whether there is anything to read.
 * Another thread than the reader may call this.
 */
bool event_stream_collect(struct event_stream *stream);

/*
 * Reports all that happened before this call. Returns the time from which
 * events may be missing, or NOTHING_MISSED.
 */
uint64_t event_stream_read(struct event_stream *stream,
			   mapping_event_fn *report, void *context);

/* One CPU's perf ring. */
struct event_ring {
	enum followed followed;
	int fd;
	struct perf_event_mmap_page *control; /* NULL when closed */
	uint64_t complete_until; /* no record was lost before this time */
	uint64_t lost;
};

/*
 * Reports the events up to the time @horizon. Returns how many records were
 * newly lost; @complete_until then tells since when.
 */
uint64_t event_ring_drain(struct event_ring *ring, uint64_t horizon,
			  mapping_event_fn *report, void *context);

#endif
