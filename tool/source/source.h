/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface to whatever measures: the module, a capture, resctrl. A run has
 * a list of sources, and each adds its part to the window of every interval.
 */
#ifndef MEMNODE_SOURCE_SOURCE_H
#define MEMNODE_SOURCE_SOURCE_H

#include <poll.h>
#include <stdatomic.h>
#include <stddef.h>

#include "model/recording.h"
#include "model/sample_log.h"
#include "util/clock.h"
#include "util/error.h"

#define container_of(pointer, type, member) \
	((type *)((char *)(pointer)-offsetof(type, member)))

/**
 * struct window - what a run's sources measured in one interval
 * @snapshot: the counts
 * @held: if the hold asks for it, the live rows of all intervals so far
 * @log: the single samples, if @has_log
 * @has_log: the module has kept a log of its samples
 * @facts: those of the run, with what the sources add for this interval
 * @is_first: no interval of the run came before it
 * @is_last: none will follow
 * @is_late: the next one has ended too, while this one waited to be read
 *
 * It points into its sources, and is valid until they are read again, updated
 * or closed. snapshot_copy_names() lifts that limit for @snapshot.
 */
struct window {
	struct snapshot snapshot;
	struct snapshot held;
	struct sample_log log;
	bool has_log;
	struct run_facts facts;
	bool is_first, is_last, is_late;
};

/**
 * struct schedule - when the intervals of a run end
 * @start: when the first one began, by monotonic_now()
 * @period: nanoseconds to an interval, or 0 for one as long as the run
 * @count: the most intervals to read, or 0 for no limit
 * @end: of the run at the latest, or NO_DEADLINE
 */
struct schedule {
	uint64_t start, period, count, end;
};

struct source;

/**
 * struct source_ops - what a kind of source does
 * @read: ends the interval, adds it to the window, and begins the next
 * @update: work between reads, such as draining; needed if the source sets its
 *	@fd or @due. A failure is kept for the next @read.
 * @pace: optional, and only for a run's first source. From then on it ends the
 *	intervals itself, on time, and sets its @has_window for each. @read gives
 *	the oldest, and clears the window's @is_last while others remain.
 * @close: releases all that the source has
 */
struct source_ops {
	int (*read)(struct source *source, struct window *window,
		    struct error *error);
	void (*update)(struct source *source);
	void (*pace)(struct source *source, const struct schedule *schedule);
	void (*close)(struct source *source);
};

/**
 * struct source - the part of a source that the loop sees
 * @ops: its operations
 * @fd: it is updated when this is readable; or -1
 * @due: it is updated at this time, by monotonic_now(); or NO_DEADLINE
 * @has_window: an interval that it has ended waits to be read
 * @next: the run's next source, or NULL
 */
struct source {
	const struct source_ops *ops;
	int fd;
	uint64_t due;
	bool has_window;
	struct source *next;
};

#define SOURCE_INIT(operations) \
	((struct source){ .ops = (operations), .fd = -1, .due = NO_DEADLINE })

/* Both go through the list in order. Call window_free() even after a failure. */
int sources_read(struct source *sources, struct window *window,
		 struct error *error);
void sources_close(struct source *sources);

void window_free(struct window *window);

enum run_state {
	RUN_CONTINUES,
	RUN_ENDS, /* the interval so far is read, as the last */
	RUN_ABANDONED, /* it is dropped */
};

/**
 * struct loop - reads a list of sources, interval by interval
 * @sources: the list
 * @facts: what each window's facts start from
 * @schedule: of the intervals
 * @wait: unless the run is over, polls @fds until @deadline at the latest. It
 *	may put a descriptor of its own in @fds[@count].
 * @consume: uses a window. To keep a part, it takes that out and leaves zeros.
 * @reading_since: when the read in progress began, or 0; for other threads
 *
 * Callers embed it, and find their own state with container_of().
 */
struct loop {
	struct source *sources;
	const struct run_facts *facts;
	struct schedule schedule;
	enum run_state (*wait)(struct loop *loop, struct pollfd *fds,
			       nfds_t count, uint64_t deadline);
	int (*consume)(struct loop *loop, struct window *window,
		       struct error *error);
	_Atomic uint64_t reading_since;
};

/* Returns when the run is over, or at the first failure to read or consume. */
int loop_run(struct loop *loop, struct error *error);

/* The first time after now that is a whole number of periods from @start. */
uint64_t next_tick(uint64_t start, uint64_t period);

/*
 * For fitting a query to a source. The first refuses a --node that is not among
 * @nodes, which are those of the capture @name or, if that is NULL, of this
 * machine. The second gives --live its default keys, of those @recorded.
 */
int source_check_nodes(const struct query *query, struct node_set nodes,
		       const char *name, struct error *error);
void source_default_live_keys(struct query *query, uint32_t recorded);

#endif
