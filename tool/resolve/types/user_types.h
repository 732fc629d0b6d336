/* SPDX-License-Identifier: GPL-2.0 */
/* Types for what user code accesses. */
#ifndef MEMNODE_RESOLVE_TYPES_USER_TYPES_H
#define MEMNODE_RESOLVE_TYPES_USER_TYPES_H

#include "resolve/symbols/address_spaces.h"
#include "resolve/types/result.h"

/* Set the first two, and zero the rest. @spaces may be NULL. */
struct user_types {
	const struct address_spaces *spaces;
	struct type_pool *pool;
	struct user_program *programs; /* whose files are open */
};

struct user_access {
	pid_t pid;
	uint64_t time;
	uint64_t instruction, address;
	bool is_store;
};

/* Both may set *@problem to what is wrong with a file, until it is closed. */
struct type_result user_types_global(struct user_types *types,
				     const struct user_access *access,
				     const char **problem);
struct type_result user_types_access(struct user_types *types,
				     const struct user_access *access,
				     const char **problem);

/* Looks in the programs that have had samples. */
struct type *user_types_named(struct user_types *types, const char *name);

/* The files may be closed before or after this. */
void user_types_free(struct user_types *types);

#endif
