// SPDX-License-Identifier: GPL-2.0
/*
 * Exact figures for processes would take a walk of their page tables at every
 * interval. Their counters are cheap, but count a shared page in each of them:
 * so files and shared memory are taken from the process that has the most.
 */
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "source/module/resident.h"
#include "os/proc.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"

struct census {
	pid_t *pids; /* all that were found, each once */
	size_t count;
	pid_t parent; /* whose threads are being asked for their children */
	uint64_t private_kib, shared_kib;
};

static void add_process(struct census *census, pid_t pid)
{
	for (size_t i = 0; i < census->count; i++) {
		if (census->pids[i] == pid)
			return;
	}
	*array_push(census->pids, census->count) = pid;
}

static bool add_children_of_thread(void *context, pid_t tid)
{
	struct census *census = context;
	char *list = file_read("/proc/%d/task/%d/children", census->parent,
			       tid);
	uint64_t pid;

	for (const char *next = list;
	     next && parse_digits(&next, INT_MAX, &pid); next += *next == ' ')
		add_process(census, (pid_t)pid);
	free(list);
	return true;
}

static void add_children(struct census *census, pid_t pid)
{
	char *threads = xformat("/proc/%d/task", pid);

	census->parent = pid;
	proc_for_each_id(threads, add_children_of_thread, census);
	free(threads);
}

/* 0 if the task has gone, or has no memory of its own. */
static uint64_t field_of(const char *status, const char *label)
{
	uint64_t number;

	return status && file_field(status, label, &number) ? number : 0;
}

static void count_process(struct census *census, pid_t pid)
{
	char *status = file_read("/proc/%d/status", pid);
	uint64_t shared = field_of(status, "\nRssFile:") +
			  field_of(status, "\nRssShmem:") +
			  field_of(status, "\nHugetlbPages:");

	census->private_kib += field_of(status, "\nRssAnon:");
	census->shared_kib = MAX(census->shared_kib, shared);
	free(status);
}

static void add_process_of(struct census *census, pid_t tid)
{
	char *status = file_read("/proc/%d/status", tid);

	if (status)
		add_process(census, (pid_t)field_of(status, "\nTgid:"));
	free(status);
}

pid_t *resident_processes(const struct scope *scope, size_t *count)
{
	bool descend = scope->kind != SCOPE_THREADS && !scope->no_children;
	struct census census = {};

	for (size_t i = 0; i < scope->nr_ids; i++)
		add_process_of(&census, scope->ids[i]);
	for (size_t i = 0; descend && i < census.count; i++)
		add_children(&census, census.pids[i]);
	*count = census.count;
	return census.pids;
}

static struct value of_tasks(const struct scope *scope)
{
	struct census census = {};
	uint64_t kib;

	census.pids = resident_processes(scope, &census.count);
	for (size_t i = 0; i < census.count; i++)
		count_process(&census, census.pids[i]);
	free(census.pids);
	kib = census.private_kib + census.shared_kib;
	return kib ? number_value(kib * 1024) : (struct value){};
}

static struct value of_system(const struct topology *topology)
{
	uint64_t used = 0;

	for (size_t i = 0; i < topology->nr_nodes; i++)
		used += node_used_bytes(&topology->nodes[i]);
	return number_value(used);
}

static struct value of_cgroup(const struct scope *scope)
{
	char *text = file_read("%s/memory.current", scope->cgroup_path);
	struct value bytes = {};

	if (text && parse_number(text, UINT64_MAX, &bytes.number))
		bytes.type = VALUE_NUMBER;
	free(text);
	return bytes;
}

struct value resident_bytes(const struct scope *scope,
			    const struct topology *topology)
{
	if (scope->kind == SCOPE_SYSTEM)
		return of_system(topology);
	return scope->kind == SCOPE_CGROUP ? of_cgroup(scope) : of_tasks(scope);
}
