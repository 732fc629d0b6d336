/* SPDX-License-Identifier: GPL-2.0 */
/* Processes, their threads and their mappings, as /proc shows them. */
#ifndef MEMNODE_OS_PROC_H
#define MEMNODE_OS_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/number_set.h"

#define ANONYMOUS_NAME "[anon]"
#define SYSV_PREFIX "/SYSV"

/* A line of /proc/PID/maps. */
struct proc_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	bool readable, writable, executable, shared;
	dev_t device;
	uint64_t inode;
	const char *path; /* or a name such as "[vdso]", or empty */
};

typedef void proc_mapping_fn(void *context, const struct proc_mapping *mapping);

struct thread_name {
	pid_t pid, tid; /* 0 if it stands for no single thread */
	char comm[64];
};

struct task {
	struct thread_name name;
	pid_t parent;
	uint64_t start; /* by task_clock() */
	bool exited; /* but not yet reaped */
	bool running, in_kernel; /* the second for a kernel thread */
	uint32_t nr_threads;
	uint64_t last_cpu;
	uint64_t resident; /* bytes */
	uint64_t cpu_time, system_time; /* nanoseconds, to a clock tick */
	uint64_t minor_faults, major_faults;
};

/* Distinct ids, in the order in which they came. All zeros is an empty one. */
struct id_set {
	pid_t *ids;
	size_t count;
	struct number_set index;
};

/*
 * Visits the numbered entries of a directory, but for 0, until @visit returns
 * false. Returns 0 or an errno value.
 */
int proc_for_each_id(const char *directory,
		     bool (*visit)(void *context, pid_t id), void *context);
void proc_for_each_thread(pid_t pid, bool (*visit)(void *context, pid_t tid),
			  void *context);

/* Returns 0 or -errno. */
int proc_maps_read(pid_t pid, proc_mapping_fn *visit, void *context);

/* The mapping's path points into @line. */
bool proc_maps_parse(char *line, struct proc_mapping *mapping);

/* Returns a new string, without the " (deleted)" that the kernel may add. */
char *path_before_deletion(const char *path);

/* Returns a new string: what reports call a mapping of @path, such as "[shmem]". */
char *mapping_name(const char *path);

/* Returns false if there is no such thread. */
bool task_read(pid_t tid, struct task *task);

/* The same if its process is known. The second adds up all of its threads. */
bool task_read_thread(pid_t pid, pid_t tid, struct task *task);
bool task_read_process(pid_t pid, struct task *task);

/* Clock ticks since boot, and the nanoseconds in one. */
uint64_t task_clock(void);
uint64_t task_tick(void);

/* Returns whether @id is new. */
bool id_set_add(struct id_set *set, pid_t id);
bool id_set_has(const struct id_set *set, pid_t id);
void id_set_free(struct id_set *set);

/* Adds the ids that a file lists. Returns 0 or an errno value. */
int id_set_read(struct id_set *set, const char *directory, const char *file);

/* Adds their descendants to @processes, and the threads of all to @threads. */
void tasks_of_families(struct id_set *threads, struct id_set *processes);
void tasks_of_process(struct id_set *threads, pid_t pid);

#endif
