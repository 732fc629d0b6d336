// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel does not count a thread's time by node. So each reading gives the
 * time since the last one to the node on which the thread ran last.
 */
#include "source/placement/threads.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "os/proc.h"
#include "util/clock.h"
#include "util/file.h"

/* Of a process with no more threads than this, the idle ones are polled too. */
#define FEW_THREADS 8

/* Even if reading the memory has used up the time. The first is often idle. */
#define THREADS_ALWAYS_READ 512

#define MAX_CPUS 8192

struct polled_thread {
	pid_t tid;
	int node;
	uint64_t cpu_time, balanced; /* since it started */
	bool known; /* it has been read before */
	int pinned_to; /* the one node that its affinity allows, or NO_NODE */
	uint64_t changed_at[HOP_CHANGES]; /* the latest first; 0 for never */
	bool busy; /* since the last scan but one */
	bool ran; /* since the last scan */

	/* In the open window. */
	uint64_t window_time;
	bool hopped;
};

struct scan {
	struct threads *threads;
	pid_t pid;
	const struct cpu_map *map;
	uint64_t deadline;
	struct polled_thread *found;
	size_t nr_found, nr_busy;
};

/* Adds the nodes of its affinity to @nodes. Returns NO_NODE unless there is one. */
static int read_affinity(pid_t tid, const struct cpu_map *map,
			 struct node_set *nodes)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
	bool several = false;
	int node = NO_NODE;

	if (sched_getaffinity(tid, sizeof(mask), mask))
		return NO_NODE;
	for (size_t cpu = 0; cpu < map->count; cpu++) {
		if (!CPU_ISSET_S(cpu, sizeof(mask), mask))
			continue;
		several |= node != NO_NODE && node != map->nodes[cpu];
		node = map->nodes[cpu];
		node_set_add(nodes, node);
	}
	return several ? NO_NODE : node;
}

static bool is_hopping(const struct polled_thread *thread, uint64_t now)
{
	uint64_t oldest = thread->changed_at[HOP_CHANGES - 1];

	return oldest && now - oldest < HOP_PERIOD;
}

static void note_change(struct threads *threads, struct polled_thread *thread)
{
	memmove(thread->changed_at + 1, thread->changed_at,
		(HOP_CHANGES - 1) * sizeof(*thread->changed_at));
	thread->changed_at[0] = monotonic_now();
	thread->hopped |= is_hopping(thread, thread->changed_at[0]);
	threads->node_changes++;
}

/* Returns false if the thread is gone. A new one only gets its baseline. */
static bool read_thread(struct threads *threads, struct polled_thread *thread,
			pid_t pid, const struct cpu_map *map)
{
	const int pinned_to = read_affinity(thread->tid, map,
					    &threads->may_run);
	const bool is_new = !thread->known;
	struct task task;
	int node;

	if (!task_read_thread(pid, thread->tid, &task) || task.exited)
		return false;
	node = cpu_map_node(map, task.last_cpu);
	if (!is_new && task.cpu_time > thread->cpu_time) {
		uint64_t time = task.cpu_time - thread->cpu_time;

		spread_add(&threads->ran_on, node, time);
		thread->window_time += time;
		thread->ran = true;
	}
	if (!is_new && node != thread->node)
		note_change(threads, thread);
	if (!is_new && pinned_to != thread->pinned_to && pinned_to != NO_NODE &&
	    thread->pinned_to != NO_NODE)
		threads->affinity_changes++;
	thread->node = node;
	thread->cpu_time = task.cpu_time;
	thread->pinned_to = pinned_to;
	thread->known = true;
	thread->ran |= is_new && task.running;
	return true;
}

/* Before Linux 6.15, only a kernel with CONFIG_SCHED_DEBUG has this file. */
static void read_balanced(struct polled_thread *thread, pid_t pid)
{
	char *text = file_read("/proc/%d/task/%d/sched", pid, thread->tid);
	const char *line = text ? strstr(text, "\nnuma_pages_migrated") : NULL;

	if (line)
		file_field(line, ":", &thread->balanced);
	free(text);
}

static int compare_tids(const void *first, const void *second)
{
	const struct polled_thread *a = first, *b = second;

	return COMPARE(a->tid, b->tid);
}

static bool scan_thread(void *context, pid_t tid)
{
	struct scan *scan = context;
	struct threads *threads = scan->threads;
	struct polled_thread thread = { .tid = tid };
	const struct polled_thread *known = NULL;

	if (threads->count)
		known = bsearch(&thread, threads->items, threads->count,
				sizeof(thread), compare_tids);
	if (known)
		thread = *known;
	if (read_thread(threads, &thread, scan->pid, scan->map)) {
		thread.busy = thread.ran;
		thread.ran = false;
		if (thread.busy && scan->nr_busy++ < FEW_THREADS)
			read_balanced(&thread, scan->pid);
		*array_push(scan->found, scan->nr_found) = thread;
	}
	return scan->nr_found < THREADS_ALWAYS_READ ||
	       monotonic_now() < scan->deadline;
}

void threads_scan(struct threads *threads, pid_t pid, const struct cpu_map *map,
		  uint64_t deadline)
{
	struct scan scan = { threads, pid, map, .deadline = deadline };

	if (!threads->scanned)
		threads->may_run = (struct node_set){};
	threads->scanned = true;
	proc_for_each_thread(pid, scan_thread, &scan);
	/* A process that has just exited keeps what was last seen. */
	if (!scan.nr_found)
		return;
	array_sort(scan.found, scan.nr_found, compare_tids);
	free(threads->items);
	threads->items = scan.found;
	threads->count = scan.nr_found;
}

bool threads_poll(struct threads *threads, pid_t pid, const struct cpu_map *map,
		  size_t *budget)
{
	for_each_item(thread, threads->items, threads->count) {
		if (!*budget)
			break;
		if (!thread->busy && threads->count > FEW_THREADS)
			continue;
		read_thread(threads, thread, pid, map);
		--*budget;
	}
	return threads->node_changes;
}

void threads_report(struct threads *threads, struct placement *placement,
		    struct process_state *process)
{
	const uint64_t now = monotonic_now();
	char *may_run = node_set_text(&threads->may_run);

	for_each_item(thread, threads->items, threads->count) {
		spread_add(&process->threads, thread->node, 1);
		process->balanced += thread->balanced;
		if (thread->hopped)
			process->hopping_time += thread->window_time;
		thread->hopped = is_hopping(thread, now);
		thread->window_time = 0;
	}
	process->may_run = placement_string(placement, may_run);
	process->ran_on = threads->ran_on;
	process->node_changes = threads->node_changes;
	process->affinity_changes = threads->affinity_changes;
	free(may_run);

	threads->ran_on = (struct spread){};
	threads->scanned = false;
	threads->node_changes = 0;
	threads->affinity_changes = 0;
}

void threads_free(struct threads *threads)
{
	free(threads->items);
	spread_free(&threads->ran_on);
	*threads = (struct threads){};
}
