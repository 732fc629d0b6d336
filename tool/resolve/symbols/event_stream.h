/* SPDX-License-Identifier: GPL-2.0 */
/* The mapping events of all CPUs, present and future, in order of time. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_EVENT_STREAM_H
#define MEMNODE_RESOLVE_SYMBOLS_EVENT_STREAM_H

#include "resolve/symbols/mapping_event.h"

#define NOTHING_MISSED UINT64_MAX

struct event_stream;

/* Returns NULL and sets errno on failure. */
struct event_stream *event_stream_open(enum followed followed);
void event_stream_close(struct event_stream *stream);

int event_stream_fd(const struct event_stream *stream);
uint64_t event_stream_lost(const struct event_stream *stream);

/*
 * Report all that happened before this call. Returns the time from which
 * events may be missing, or NOTHING_MISSED.
 */
uint64_t event_stream_read(struct event_stream *stream,
			   mapping_event_fn *report, void *context);

#endif
