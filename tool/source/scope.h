/* SPDX-License-Identifier: GPL-2.0 */
/* A scope on the running machine: its cgroup, its tasks and their memory. */
#ifndef MEMNODE_SOURCE_SCOPE_H
#define MEMNODE_SOURCE_SCOPE_H

#include "model/scope.h"
#include "os/proc.h"
#include "util/error.h"

/* Checks that its tasks or its cgroup exist, and fills in the latter's members. */
int scope_resolve(struct scope *scope, struct error *error);

/* Returns a new string, or NULL. @name is a path, a unit or a container id. */
char *cgroup_find_directory(const char *name, struct error *error);

/* Whether its cgroup is gone, and no other has taken its path. */
bool scope_was_removed(const struct scope *scope);

/* Fills an empty set with its processes. Returns 0 or an errno value. */
int scope_list_processes(const struct scope *scope, struct id_set *processes);

/*
 * Applies a scope to rows that the module counted without one: keeps those of
 * its present members. @names are the snapshot's.
 */
void scope_filter(const struct scope *scope, struct snapshot *snapshot,
		  struct names *names);

/* An estimate of its memory, tracked or not. Null if that cannot be read. */
struct value scope_resident_bytes(const struct scope *scope,
				  const struct topology *topology);

#endif
