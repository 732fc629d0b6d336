/* SPDX-License-Identifier: GPL-2.0 */
/* Where a process's threads run, found by polling. */
#ifndef MEMNODE_SOURCE_PLACEMENT_THREADS_H
#define MEMNODE_SOURCE_PLACEMENT_THREADS_H

#include "source/placement/nodes.h"

/* A thread hops if it changes nodes so often, within so long. */
#define HOP_CHANGES 3
#define HOP_PERIOD (10 * NSEC_PER_SEC)

/* All zeros is none. The totals are of the open window. */
struct threads {
	struct polled_thread *items; /* by rising id */
	size_t count;
	bool scanned; /* or else @may_run is still an earlier window's */
	struct node_set may_run;
	struct spread ran_on;
	uint64_t node_changes, affinity_changes;
};

/* Reads all threads anew, or as many as it can until @deadline. */
void threads_scan(struct threads *threads, pid_t pid, const struct cpu_map *map,
		  uint64_t deadline);

/*
 * Reads those that were busy at the last scan, at most *@budget of them. Returns
 * whether any thread has changed its node in the open window.
 */
bool threads_poll(struct threads *threads, pid_t pid, const struct cpu_map *map,
		  size_t *budget);

/* Gives @process the window's totals, and begins the next. */
void threads_report(struct threads *threads, struct placement *placement,
		    struct process_state *process);

void threads_free(struct threads *threads);

#endif
