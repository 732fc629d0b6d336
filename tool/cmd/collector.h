/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread that reads each interval, so that keys are answered while symbols
 * and types are loaded, which can take seconds.
 */
#ifndef MEMNODE_CMD_COLLECTOR_H
#define MEMNODE_CMD_COLLECTOR_H

#include <pthread.h>

#include "cmd/session.h"
#include "model/snapshot.h"

/* As live_next(), live_fd() and live_update(). Only the thread calls these. */
struct interval_source {
	int (*next)(void *data, struct snapshot *snapshot, struct error *error);
	int fd;
	void (*update)(void *data);
	void *data;
};

/* An interval and its report, which depend on nothing that the thread changes. */
struct collected {
	struct snapshot snapshot;
	struct copies copies;
	struct report *report;
};

struct collector {
	/* Set by the caller. */
	struct interval_source source;
	const struct session *session; /* for its options, facts and times */

	int news; /* readable after an interval, until collector_is_done() */
	int stop;
	pthread_t thread;
	bool stopped;

	pthread_mutex_t lock; /* for the rest */
	struct collected *latest;
	uint64_t reading_since; /* or 0 */
	bool done; /* at --count, or for @error */
	struct error error;
};

int collector_start(struct collector *collector, struct error *error);

/* Waits for an interval that is being read, which can then still be taken. */
int collector_stop(struct collector *collector, struct error *error);

/* After that, reads one more interval. Returns NULL for an error. */
struct collected *collector_read(struct collector *collector,
				 struct error *error);

bool collector_is_done(struct collector *collector);

/* For how many nanoseconds it has been reading an interval, or 0. */
uint64_t collector_lag(struct collector *collector);

/*
 * The latest interval, if that was not yet taken; older ones are dropped. The
 * last of --count is kept for after collector_stop().
 */
struct collected *collector_take(struct collector *collector);
void collected_free(struct collected *interval);

#endif
