/* SPDX-License-Identifier: GPL-2.0 */
/* Whose memory to track, or to show. source/scope.h finds one on the machine. */
#ifndef MEMNODE_MODEL_SCOPE_H
#define MEMNODE_MODEL_SCOPE_H

#include <sys/types.h>

#include "model/snapshot.h"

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
	const char *cgroup; /* a path, a unit or a container id, as given */

	/* Of that cgroup, from scope_resolve(). */
	uint64_t cgroup_id;
	char *cgroup_directory;
	const char
		*cgroup_path; /* from the root; NULL if that is not above it */
};

extern const struct scope whole_system;

/* Whether it is a command, -p or -t. */
static inline bool scope_is_tasks(const struct scope *scope)
{
	return scope->kind != SCOPE_SYSTEM && scope->kind != SCOPE_CGROUP;
}

/* Returns a new string, such as "process 12". */
char *scope_describe(const struct scope *scope, const char *command);

/* The keys that rows need for scope_includes(), of enum memnode_key. */
uint32_t scope_needs(const struct scope *scope);

/* Whether @cgroup is that of a SCOPE_CGROUP, or lies below it. */
bool scope_has_cgroup(const struct scope *scope, const struct cgroup *cgroup);

/*
 * Whether a member of @scope allocated the row, freed it across nodes or
 * accessed it. Descendants count only if they are among its ids.
 */
bool scope_includes(const struct scope *scope, const struct row *row);

#endif
