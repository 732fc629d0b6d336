/* SPDX-License-Identifier: GPL-2.0 */
/* A scope's processes, followed from one window to the next. */
#ifndef MEMNODE_SOURCE_PLACEMENT_PROCESSES_H
#define MEMNODE_SOURCE_PLACEMENT_PROCESSES_H

#include "model/scope.h"
#include "os/proc.h"
#include "source/placement/memory.h"
#include "source/placement/threads.h"

struct followed {
	struct task first, last; /* in the open window */
	clockid_t clock; /* of its CPU time, or 0 */
	uint64_t cpu_clock; /* its value, just before @last was read */
	pid_t leader;
	bool started, exited, detailed;
	bool seen; /* by the latest scan */

	/* If it is, or was, read in detail. */
	struct threads threads;
	struct process_memory *memory; /* the latest reading, or NULL */
	struct process_memory
		*earlier; /* the window's first, if that is another */
	struct value io_first, io_last; /* bytes to and from storage */

	/* For each of @memory's regions, its index in the reported placement. */
	size_t *reported;
};

/* Set @scope, and leave the rest zero. */
struct processes {
	const struct scope *scope;
	struct followed *items; /* by rising pid */
	size_t count;
	int problem; /* an errno value, if /proc could not be listed */
	uint64_t nr_scans;
	uint64_t scanned_at; /* by task_clock() */
	uint64_t forgotten; /* in the open window, after they had exited */
	uint64_t last_pid; /* that the kernel had given out by then, or 0 */
	struct number_set kernel_threads;
	struct id_set
		machine; /* all pids at the last scan, to find descendants */
};

/* Does a part of the first scan before the command runs. */
void processes_expect_command(struct processes *processes);

/* Finds the scope's processes, and reads their counters. */
void processes_scan(struct processes *processes);

/*
 * The same between the ends of a window. If no task has started on the machine,
 * it looks for no new members of a scope of tasks. Returns false if, besides, none
 * shows a sign of having changed its memory.
 */
bool processes_rescan(struct processes *processes);

/* Reads the threads and memory of the busiest, until @deadline at the latest. */
void processes_inspect(struct processes *processes, const struct cpu_map *map,
		       uint64_t deadline);

/* Looks where the busy threads of those are now. Returns whether any has moved. */
bool processes_poll(struct processes *processes, const struct cpu_map *map);

/* Adds the processes and their regions to @placement. */
void processes_report(struct processes *processes, const struct cpu_map *map,
		      struct placement *placement);

/* Between that and the next call: the region of an address, or NO_REGION. */
size_t processes_region_at(const struct processes *processes, pid_t pid,
			   uint64_t address);

void processes_begin_window(struct processes *processes);

/* NULL if @pid is not followed. */
struct followed *processes_find(const struct processes *processes, pid_t pid);

void processes_free(struct processes *processes);

#endif
