/* SPDX-License-Identifier: GPL-2.0 */
/* Threads as /proc and the cgroup file system show them. */
#ifndef MEMNODE_OS_TASKS_H
#define MEMNODE_OS_TASKS_H

#include "model/bandwidth.h"

struct task {
	struct thread_name name;
	pid_t parent;
	uint64_t start; /* by task_clock() */
	bool exited; /* but not yet reaped */
};

/* Distinct ids, in the order in which they came. All zeros is an empty one. */
struct id_set {
	pid_t *ids;
	size_t count;
	struct hash_table index;
};

/* Returns false if there is no such thread. */
bool task_read(pid_t tid, struct task *task);

/* Clock ticks since boot. */
uint64_t task_clock(void);

/* Returns whether @id is new. */
bool id_set_add(struct id_set *set, pid_t id);
bool id_set_has(const struct id_set *set, pid_t id);
void id_set_free(struct id_set *set);

/* Adds the ids that a file lists. Returns 0 or an errno value. */
int id_set_read(struct id_set *set, const char *directory, const char *file);

/* Adds the threads of @processes, and first to those their descendants. */
void tasks_of_families(struct id_set *threads, struct id_set *processes);
void tasks_of_process(struct id_set *threads, pid_t pid);

/* With those of the cgroups below it. */
void tasks_of_cgroup(struct id_set *threads, const char *directory);

#endif
