/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups of containers and systemd units, and cgroup v1. */
#ifndef MEMNODE_OS_CGROUP_H
#define MEMNODE_OS_CGROUP_H

#include <fts.h>

#include "os/proc.h"
#include "util/alloc.h"
#include "util/error.h"

/*
 * Returns the id in @word, or NULL if it is not one: 12 to 64 hexadecimal
 * digits, perhaps after the "RUNTIME://" that Kubernetes prints.
 */
const char *container_id(const char *word);

/*
 * If the cgroup @path is in a container whose id begins with @id, returns the
 * length of the part that is the container's own path; or else 0.
 */
size_t container_in_path(const char *path, const char *id);

/* Adds to @paths the cgroups of such containers, each as a path from @root. */
void container_find_cgroups(const char *root, const char *id,
			    struct strings *paths);

/* Returns -1. @paths has two or more. */
int container_is_ambiguous(const char *id, const struct strings *paths,
			   struct error *error);

/*
 * Adds to @paths the cgroups of the unit @name, each as a path from @root. As
 * for systemctl, ".service" may be left out. The system's own unit is the only
 * one if it runs; otherwise each user's and each container's counts.
 */
void unit_find_cgroups(const char *root, const char *name,
		       struct strings *paths);

/*
 * The module sees only cgroup v2. Returns a warning, with the remedy, if some
 * workloads are only in v1; otherwise NULL.
 */
const char *cgroup_v1_problem(void);

/* Replaces @error, if cgroup v1 is why there is no v2 cgroup called @name. */
void cgroup_v1_explain(const char *name, struct error *error);

/* Add the threads or processes of a cgroup, and of those below it. */
void tasks_of_cgroup(struct id_set *threads, const char *directory);
void processes_of_cgroup(struct id_set *processes, const char *directory);

/* Starts a walk of @root and the cgroups below, for fts_read(). Never NULL. */
FTS *cgroup_tree_open(const char *root);

#endif
