// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a scope's processes. Every one has its counters read; only the busiest
 * have their threads and memory read too.
 */
#include "source/placement/processes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source/scope.h"
#include "util/clock.h"
#include "util/file.h"

#define MAX_DETAILED 64
#define MAX_LISTED 1024
#define MAX_EXITED 64
#define MAX_POLLED_THREADS 256

/* Of the whole system, a process that used no CPU is read only from this size. */
#define LARGE_PROCESS (64 << 20)

/* Kernel threads are not read again for so long, as their pids may be reused. */
#define SCANS_PER_KERNEL_LIST 16

/* An idle process is read in one of so many scans, as reclaim may shrink it. */
#define SCANS_PER_IDLE_READ 128

static pid_t pid_of(const struct followed *process)
{
	return process->last.name.pid;
}

static uint64_t window_time(const struct followed *process)
{
	return process->last.cpu_time - process->first.cpu_time;
}

static int by_pid(const void *first, const void *second)
{
	return COMPARE(pid_of(first), pid_of(second));
}

static int compare_to_pid(const void *key, const void *item)
{
	return COMPARE(*(const pid_t *)key, pid_of(item));
}

struct followed *processes_find(const struct processes *processes, pid_t pid)
{
	if (!processes->count)
		return NULL;
	return bsearch(&pid, processes->items, processes->count,
		       sizeof(*processes->items), compare_to_pid);
}

static int busiest_first(const void *first, const void *second)
{
	const struct followed *a = *(const struct followed *const *)first;
	const struct followed *b = *(const struct followed *const *)second;

	return COMPARE(window_time(b), window_time(a))		   ?:
		       COMPARE(b->last.running, a->last.running)   ?:
		       COMPARE(b->last.resident, a->last.resident) ?:
								     by_pid(a, b);
}

/* Returns a new array, which ends with NULL. */
static struct followed **rank(const struct processes *processes)
{
	struct followed **order = xzalloc(processes->count + 1,
					  sizeof(struct followed *));

	for (size_t i = 0; i < processes->count; i++)
		order[i] = &processes->items[i];
	qsort(order, processes->count, sizeof(struct followed *),
	      busiest_first);
	return order;
}

static void drop_detail(struct followed *process)
{
	threads_free(&process->threads);
	process_memory_free(process->memory);
	process_memory_free(process->earlier);
	free(process->reported);
	process->memory = process->earlier = NULL;
	process->reported = NULL;
	process->io_first = process->io_last = (struct value){};
	process->detailed = false;
}

/* Takes out the processes that are not marked as seen. */
static void keep_seen(struct processes *processes)
{
	size_t kept = 0;

	for_each_item(process, processes->items, processes->count) {
		if (process->seen)
			processes->items[kept++] = *process;
		else
			drop_detail(process);
	}
	processes->count = kept;
}

static void forget_exited(struct processes *processes)
{
	struct followed **order;
	size_t nr_exited = 0;

	for_each_item(process, processes->items, processes->count) {
		process->exited = !process->seen;
		nr_exited += process->exited;
	}
	if (!nr_exited)
		return;
	order = rank(processes);
	nr_exited = 0;
	for (struct followed **next = order; *next; next++) {
		struct followed *process = *next;

		if (process->exited && nr_exited++ < MAX_EXITED)
			process->seen = true;
		else if (process->exited)
			processes->forgotten++;
	}
	free(order);
	keep_seen(processes);
}

/* The commands that a script runs again and again are one family. */
static void join_brief_siblings(struct processes *processes)
{
	struct hash_table eldest = {};

	for_each_item(process, processes->items, processes->count) {
		const char *comm = process->last.name.comm;
		const struct tally_key key =
			TALLY_KEY((uint64_t)process->last.parent,
				  hash_bytes(comm, strlen(comm)));

		if (!process->started || !process->exited ||
		    process->leader != pid_of(process))
			continue;
		if (!tally_get(&eldest, key))
			tally_add(&eldest, key, (uint64_t)process->leader);
		process->leader = (pid_t)tally_get(&eldest, key);
	}
	tally_free(&eldest);
}

static void find_leaders(struct processes *processes)
{
	for_each_item(process, processes->items, processes->count) {
		const struct followed *top = process, *parent;

		/* Reused pids could form a cycle, but not by falling start times. */
		while ((parent = processes_find(processes, top->last.parent)) &&
		       !strcmp(parent->last.name.comm, top->last.name.comm) &&
		       (COMPARE(parent->last.start, top->last.start) ?:
				by_pid(parent, top)) < 0)
			top = parent;
		if (!process->exited)
			process->leader = pid_of(top);
	}
}

/* Returns false if it is no living user process. */
static bool read_process(struct processes *processes, pid_t pid,
			 struct task *task)
{
	if (pid == getpid() ||
	    number_set_has(&processes->kernel_threads, (uint64_t)pid) ||
	    !task_read_process(pid, task))
		return false;
	if (task->in_kernel)
		number_set_add(&processes->kernel_threads, (uint64_t)pid);
	/* A leader that has exited before its threads shows as a zombie. */
	return !task->in_kernel && (!task->exited || task->nr_threads > 1);
}

/* Far cheaper to read than its stat, and exact. 0 if the process is gone. */
static uint64_t read_cpu_clock(const struct followed *process)
{
	struct timespec time;

	if (!process->clock || clock_gettime(process->clock, &time))
		return 0;
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_nsec;
}

/* If its pid has been reused, the newcomer waits for the next window. */
static void update_process(struct processes *processes, struct followed *known)
{
	const pid_t pid = pid_of(known);
	const uint64_t cpu_clock = read_cpu_clock(known);
	struct task task;

	known->seen = cpu_clock && cpu_clock == known->cpu_clock &&
		      !known->detailed && !known->exited &&
		      (processes->nr_scans + (uint64_t)pid) %
			      SCANS_PER_IDLE_READ;
	if (known->seen || !read_process(processes, pid, &task) ||
	    known->last.start != task.start)
		return;
	known->last = task;
	known->cpu_clock = cpu_clock;
	known->seen = true;
}

/* A process stays in a scope of threads when those have exited. */
static void follow_owners(struct processes *processes)
{
	for_each_item(process, processes->items, processes->count) {
		if (!process->seen && !process->exited)
			update_process(processes, process);
	}
}

/* Adds to @members those of @newcomers that descend from one of them. */
static void adopt(struct id_set *members, const struct task *newcomers,
		  size_t count)
{
	size_t before;

	do {
		before = members->count;
		for_each_item(task, newcomers, count) {
			if (id_set_has(members, task->parent))
				id_set_add(members, task->name.pid);
		}
	} while (members->count > before);
}

/*
 * The kernel lists children by thread, which takes long for thousands. So only the
 * first scan asks it, and later ones look at the parents of the machine's new
 * processes. A descendant stays in the scope when its parent exits.
 */
static int list_descendants(struct processes *processes, struct id_set *members)
{
	struct scope asked = *processes->scope;
	struct task *newcomers = NULL, task;
	struct id_set machine = {};
	size_t count = 0;
	int code;

	asked.no_children = processes->nr_scans;
	if (!processes->nr_scans && processes->machine.count)
		return scope_list_processes(&asked, members);

	code = scope_list_processes(&whole_system, &machine);
	scope_list_processes(&asked, members);
	for_each_item(process, processes->items, processes->count) {
		if (!process->exited)
			id_set_add(members, pid_of(process));
	}
	for_each_item(pid, machine.ids, machine.count) {
		if (processes->nr_scans &&
		    !id_set_has(&processes->machine, *pid) &&
		    task_read_process(*pid, &task))
			*array_push(newcomers, count) = task;
	}
	adopt(members, newcomers, count);
	free(newcomers);
	id_set_free(&processes->machine);
	processes->machine = machine;
	return code;
}

/* Returns 0 or an errno value. */
static int list_members(struct processes *processes, struct id_set *members)
{
	const struct scope *scope = processes->scope;

	if (scope_is_tasks(scope) && scope->kind != SCOPE_THREADS &&
	    !scope->no_children)
		return list_descendants(processes, members);
	return scope_list_processes(scope, members);
}

/* One that has only joined the scope brings counts from before the window. */
static bool has_just_started(const struct processes *processes,
			     const struct task *task)
{
	return processes->scope->kind == SCOPE_COMMAND ||
	       (processes->nr_scans && task->start >= processes->scanned_at);
}

static bool read_newcomer(struct processes *processes, pid_t pid,
			  struct followed *process)
{
	*process = (struct followed){ .leader = pid, .seen = true };
	if (!clock_getcpuclockid(pid, &process->clock))
		process->cpu_clock = read_cpu_clock(process);
	if (!read_process(processes, pid, &process->last))
		return false;
	process->started = has_just_started(processes, &process->last);
	if (!process->started)
		process->first = process->last;
	return true;
}

void processes_expect_command(struct processes *processes)
{
	scope_list_processes(&whole_system, &processes->machine);
}

/* 0 if the kernel does not tell. */
static uint64_t read_last_pid(const struct processes *processes)
{
	uint64_t pid;

	if (!scope_is_tasks(processes->scope) ||
	    !file_read_number(UINT32_MAX, &pid, "/proc/sys/kernel/ns_last_pid"))
		return 0;
	return pid;
}

void processes_scan(struct processes *processes)
{
	const uint64_t now = task_clock();
	struct followed *added = NULL;
	struct id_set pids = {};
	size_t nr_added = 0;

	for_each_item(process, processes->items, processes->count)
		process->seen = false;
	processes->last_pid = read_last_pid(processes);
	processes->problem = list_members(processes, &pids);
	for_each_item(pid, pids.ids, pids.count) {
		struct followed *known = processes_find(processes, *pid), found;

		if (known)
			update_process(processes, known);
		else if (read_newcomer(processes, *pid, &found))
			*array_push(added, nr_added) = found;
	}
	id_set_free(&pids);
	if (processes->scope->kind == SCOPE_THREADS)
		follow_owners(processes);

	for_each_item(process, added, nr_added)
		*array_push(processes->items, processes->count) = *process;
	free(added);
	if (nr_added)
		array_sort(processes->items, processes->count, by_pid);
	forget_exited(processes);
	find_leaders(processes);

	processes->scanned_at = now;
	if (++processes->nr_scans % SCANS_PER_KERNEL_LIST == 0) {
		number_set_free(&processes->kernel_threads);
		processes->kernel_threads = (struct number_set){};
	}
}

/* To map, unmap or move memory takes faults or time in the kernel. */
static bool has_same_memory(const struct task *a, const struct task *b)
{
	return a->minor_faults == b->minor_faults &&
	       a->major_faults == b->major_faults &&
	       a->resident == b->resident && a->system_time == b->system_time;
}

bool processes_rescan(struct processes *processes)
{
	bool changed = false;

	if (!processes->last_pid ||
	    processes->last_pid != read_last_pid(processes)) {
		processes_scan(processes);
		return true;
	}
	for_each_item(process, processes->items, processes->count) {
		const struct task before = process->last;

		process->seen = false;
		if (process->exited)
			continue;
		update_process(processes, process);
		changed |= !process->seen || !process->memory ||
			   !has_same_memory(&before, &process->last);
	}
	forget_exited(processes);
	find_leaders(processes);
	return changed;
}

static void read_io(struct followed *process)
{
	char *text = file_read("/proc/%d/io", pid_of(process));
	uint64_t read, written;

	if (text && file_field(text, "\nread_bytes:", &read) &&
	    file_field(text, "\nwrite_bytes:", &written))
		process->io_last = number_value(read + written);
	if (!process->io_first.type)
		process->io_first = process->started ? number_value(0) :
						       process->io_last;
	free(text);
}

static void inspect(struct followed *process, const struct cpu_map *map,
		    uint64_t deadline)
{
	struct process_memory *memory =
		process_memory_read(pid_of(process), process->leader, map);

	if (!memory)
		return;
	if (process->earlier)
		process_memory_free(process->memory);
	else
		process->earlier = process->memory;
	process->memory = memory;
	process->detailed = true;
	threads_scan(&process->threads, pid_of(process), map, deadline);
	read_io(process);
}

static bool is_worth_reading(const struct processes *processes,
			     const struct followed *process)
{
	return processes->scope->kind != SCOPE_SYSTEM || window_time(process) ||
	       process->last.running || process->last.resident >= LARGE_PROCESS;
}

void processes_inspect(struct processes *processes, const struct cpu_map *map,
		       uint64_t deadline)
{
	struct followed **order = rank(processes);
	size_t count = 0;

	for (struct followed **next = order; *next; next++) {
		struct followed *process = *next;

		if (process->exited)
			continue;
		if (!is_worth_reading(processes, process) ||
		    count >= MAX_DETAILED)
			drop_detail(process);
		else if (!count++ || monotonic_now() < deadline)
			inspect(process, map, deadline);
	}
	free(order);
}

bool processes_poll(struct processes *processes, const struct cpu_map *map)
{
	size_t budget = MAX_POLLED_THREADS;
	bool moved = false;

	for_each_item(process, processes->items, processes->count) {
		if (process->detailed && !process->exited &&
		    (window_time(process) || process->last.running))
			moved |= threads_poll(&process->threads,
					      pid_of(process), map, &budget);
	}
	return moved;
}

static struct policy copy_policy(struct placement *placement,
				 struct policy policy)
{
	policy.nodes = placement_string(placement, policy.nodes);
	return policy;
}

/* @shared has the index, plus one, of each file and segment so far. */
static size_t place_region(struct placement *placement,
			   struct hash_table *shared,
			   const struct memory_region *region)
{
	const struct tally_key key = TALLY_KEY(region->device, region->inode);
	struct memory_region *copy;

	if (region->kind != REGION_PRIVATE) {
		if (tally_get(shared, key))
			return tally_get(shared, key) - 1;
		tally_add(shared, key, placement->nr_regions + 1);
	}
	copy = array_push(placement->regions, placement->nr_regions);
	*copy = *region;
	copy->name = placement_string(placement, region->name);
	copy->policy = copy_policy(placement, region->policy);
	copy->bytes = (struct spread){};
	return placement->nr_regions - 1;
}

/*
 * Each process shows only the pages that it has mapped itself. The most that any
 * one has on a node is a lower bound of them all.
 */
static void report_regions(struct followed *process, struct hash_table *shared,
			   struct placement *placement)
{
	const struct placement *now = &process->memory->own;
	const struct process_memory *earlier = process->earlier;

	free(process->reported);
	process->reported = xzalloc(now->nr_regions, sizeof(size_t));
	for (size_t i = 0; i < now->nr_regions; i++) {
		const struct memory_region *region = &now->regions[i];
		struct memory_region *sum;

		process->reported[i] = place_region(placement, shared, region);
		sum = &placement->regions[process->reported[i]];
		pids_add(&sum->users, &sum->nr_users, pid_of(process));
		spread_raise(&sum->bytes, &region->bytes);
		sum->estimated |= region->estimated;
		for (size_t n = 0; earlier && n < earlier->own.nr_regions;
		     n++) {
			const struct memory_region *old =
				&earlier->own.regions[n];

			if (regions_are_same(old, region))
				spread_raise(&sum->bytes_at_start, &old->bytes);
		}
	}
}

static void report_detail(struct followed *process, struct placement *placement,
			  struct process_state *state)
{
	const struct process_memory *memory = process->memory;
	const struct cpuset *cpuset = &memory->cpuset;

	threads_report(&process->threads, placement, state);
	state->detailed = true;
	state->unavailable = placement_string(placement, memory->unavailable);
	state->cgroup = placement_string(placement, memory->cgroup);
	state->policy = copy_policy(placement, memory->policy);
	state->swapped = memory->swapped;
	state->cpuset = (struct cpuset){
		.mems = placement_string(placement, cpuset->mems),
		.cpu_nodes = placement_string(placement, cpuset->cpu_nodes),
		.directory = placement_string(placement, cpuset->directory),
		.parent_mems = placement_string(placement, cpuset->parent_mems),
		.migrates = cpuset->migrates,
	};
}

static void report_process(struct followed *process, const struct cpu_map *map,
			   struct placement *placement)
{
	const struct task *first = &process->first, *last = &process->last;
	const int node = cpu_map_node(map, last->last_cpu);
	struct process_state *state = array_push(placement->processes,
						 placement->nr_processes);

	*state = (struct process_state){
		.pid = pid_of(process),
		.parent = last->parent,
		.leader = process->leader,
		.comm = placement_string(placement, last->name.comm),
		.started = process->started,
		.exited = process->exited,
		.nr_threads = last->nr_threads,
		.resident = last->resident,
		.cpu_time = window_time(process),
		.system_time = last->system_time - first->system_time,
		.minor_faults = last->minor_faults - first->minor_faults,
		.major_faults = last->major_faults - first->major_faults,
	};
	if (process->detailed)
		report_detail(process, placement, state);
	if (!state->threads.count)
		spread_add(&state->threads, node, 1);
	if (!state->ran_on.count)
		spread_add(&state->ran_on, node, 1);
	spread_scale(&state->ran_on, state->cpu_time);
}

/* Marks as seen those that the placement lists. A family's leader is one. */
static void choose_listed(struct processes *processes)
{
	struct followed **order = rank(processes);

	for (size_t i = 0; order[i]; i++)
		order[i]->seen = order[i]->detailed ||
				 (i < MAX_LISTED &&
				  is_worth_reading(processes, order[i]));
	for (size_t i = 0; order[i]; i++) {
		struct followed *leader = processes_find(processes,
							 order[i]->leader);

		if (order[i]->seen && leader)
			leader->seen = true;
	}
	/* A fix must reach the idle members of a busy family too. */
	for (size_t i = 0; order[i] && i < MAX_LISTED; i++) {
		const struct followed *leader =
			processes_find(processes, order[i]->leader);

		order[i]->seen |= leader && leader->seen;
	}
	free(order);
}

void processes_report(struct processes *processes, const struct cpu_map *map,
		      struct placement *placement)
{
	struct hash_table shared = {};

	join_brief_siblings(processes);
	choose_listed(processes);
	placement->processes_omitted = processes->forgotten;
	for_each_item(process, processes->items, processes->count) {
		if (process->seen)
			report_process(process, map, placement);
		else
			placement->processes_omitted++;
		if (process->detailed)
			report_regions(process, &shared, placement);
	}
	tally_free(&shared);
}

size_t processes_region_at(const struct processes *processes, pid_t pid,
			   uint64_t address)
{
	const struct followed *process = processes_find(processes, pid);
	size_t index = NO_REGION;

	if (process && process->detailed)
		index = process_memory_find(process->memory, address);
	return index == NO_REGION ? NO_REGION : process->reported[index];
}

void processes_begin_window(struct processes *processes)
{
	for_each_item(process, processes->items, processes->count) {
		process->seen = !process->exited;
		process->started = false;
		process->first = process->last;
		process->io_first = process->io_last;
		process_memory_free(process->earlier);
		process->earlier = NULL;
	}
	keep_seen(processes);
	processes->forgotten = 0;
}

void processes_free(struct processes *processes)
{
	for_each_item(process, processes->items, processes->count)
		drop_detail(process);
	free(processes->items);
	number_set_free(&processes->kernel_threads);
	id_set_free(&processes->machine);
}
