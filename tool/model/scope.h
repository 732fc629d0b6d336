/* SPDX-License-Identifier: GPL-2.0 */
/* Whose memory to track. */
#ifndef MEMNODE_MODEL_SCOPE_H
#define MEMNODE_MODEL_SCOPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

enum scope_kind {
	SCOPE_SYSTEM,
	SCOPE_COMMAND, /* a process that is yet to be forked */
	SCOPE_PROCESSES,
	SCOPE_THREADS,
	SCOPE_CGROUP,
};

struct scope {
	enum scope_kind kind;
	pid_t *ids;
	size_t nr_ids;
	bool no_children;
	const char *cgroup; /* as it was given */
	uint64_t cgroup_id;
	char *cgroup_path; /* its directory */
	const char *
		from_root; /* the end of that; NULL if the root is not above it */
};

/* Checks that its tasks or its cgroup exist, and sets the last three members. */
int scope_resolve(struct scope *scope, struct error *error);

/* Returns a new string, or NULL if the scope's cgroup cannot be found. */
char *scope_cgroup_directory(const struct scope *scope, struct error *error);

/* Whether its cgroup is gone, and no other has taken its path. */
bool scope_was_removed(const struct scope *scope);

/* Returns a new string, such as "process 12". */
char *scope_describe(const struct scope *scope, const char *command);

#endif
