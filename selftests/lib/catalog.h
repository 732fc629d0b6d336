/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that rows refer to, with ids turned into pointers. What the module did
 * not send is NULL or ABSENT.
 */
#ifndef SELFTESTS_CATALOG_H
#define SELFTESTS_CATALOG_H

#include "client.h"

struct frame {
	const struct frame *parent;
	uint32_t flags;
	char *name;
	char *module;
	int64_t offset;
};

struct cgroup {
	const struct cgroup *parent;
	uint64_t inode;
	char *name;
};

struct owner {
	int64_t pid, tid, start_time;
	char *comm;
	const struct cgroup *cgroup;
};

struct user_site {
	uint64_t pid, time, address;
	size_t nr_callers;
	uint64_t callers[MEMNODE_MAX_CALLERS];
};

struct cache {
	char *name;
};

struct origin {
	uint32_t flags;
	enum memnode_context context;
	int64_t reason, order, weight;
	char *gfp;
	char *migratetype;
	const struct frame *stack;
	const struct owner *owner;
	const struct user_site *user_site;
	const struct cache *cache;
};

/* The last values that were read of a row with an id. */
struct counters {
	uint64_t count, bytes, bytes_requested;
};

struct catalog_entry {
	uint64_t id;
	/* The dump that it belongs to, and whether it has been in it yet. */
	enum memnode_cmd cmd;
	bool described;
	struct counters counters;
	union {
		struct origin origin;
		struct frame frame;
		struct owner owner;
		struct user_site user_site;
		struct cgroup cgroup;
		struct cache cache;
	};
};

struct catalog {
	void *tree;
	uint64_t least_id, greatest_id;
};

/* Finds or adds an entry. An id that two dumps share fails the test. */
struct catalog_entry *catalog_entry(struct catalog *catalog,
				    enum memnode_cmd cmd, uint64_t id);
/* Points to the part of the union that the id in @type names, or is NULL. */
const void *catalog_follow(struct catalog *catalog, const struct reply *reply,
			   enum memnode_attr type, enum memnode_cmd cmd);
/* Reads every dump but the rows. */
void catalog_read(struct catalog *catalog, struct client *client,
		  uint64_t since);
void catalog_free(struct catalog *catalog);

/* These fail the test if a dump has left out anything that they reach. */
void catalog_require_origin(const struct origin *origin);
void catalog_require_stack(const struct frame *stack);
void catalog_require_owner(const struct owner *owner);

/* The first frame outside the allocator, or NULL. */
const struct frame *stack_site(const struct frame *stack);
/* The innermost frame whose name matches the glob, or NULL. */
const struct frame *stack_find(const struct frame *stack, const char *pattern);

#endif
