/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's perf ring of mapping, exec, fork and exit records. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_EVENT_RING_H
#define MEMNODE_RESOLVE_SYMBOLS_EVENT_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "resolve/symbols/mapping_event.h"

struct event_ring {
	enum followed followed;
	int fd;
	struct perf_event_mmap_page *control; /* NULL when closed */
	uint64_t complete_until; /* no record was lost before this time */
	uint64_t lost;
};

/* Returns 0 or a negative errno: -ENODEV if @cpu is offline. */
int event_ring_open(struct event_ring *ring, int cpu, enum followed followed);
void event_ring_close(struct event_ring *ring);

/*
 * Report the events up to the time @horizon. Returns how many records were
 * newly lost; @complete_until then tells since when.
 */
uint64_t event_ring_drain(struct event_ring *ring, uint64_t horizon,
			  mapping_event_fn *report, void *context);

#endif
