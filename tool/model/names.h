/* SPDX-License-Identifier: GPL-2.0 */
/* What rows refer to: origins, stacks, tasks, user code, cgroups and caches. */
#ifndef MEMNODE_MODEL_NAMES_H
#define MEMNODE_MODEL_NAMES_H

#include <sys/types.h>

#include "model/value.h"
#include "uapi/memnode.h"
#include "util/atoms.h"

/* Longer chains of parents, and so cycles, are cut here. */
#define MAX_STACK_DEPTH 256
#define MAX_CGROUP_DEPTH 2048

/*
 * A record exists from the first mention of its id, and is blank until its
 * description arrives. Id 0 stands for "none" and stays blank, so only a
 * parent is ever a NULL pointer. All strings are atoms, or NULL if unknown.
 */
struct entry {
	uint64_t id;
	bool described;
	bool resolved; /* the members that follow from others are set */
	bool kept; /* from the next names_prune() */
};

struct frame {
	struct entry entry;
	uint32_t flags; /* enum memnode_frame_flag */
	const char *function;
	const char *module;
	struct frame *parent;

	const char *site;
	const char *site_module;
	const char *const *stack;
};

struct cgroup {
	struct entry entry;
	const char *name;
	struct cgroup *parent;
	uint64_t kernel_id; /* the inode number of its directory */

	const char *path;
	const char *problem; /* why the root has no @path, and the remedy */
	bool checked; /* for that */
};

struct owner {
	struct entry entry;
	uint32_t flags; /* enum memnode_owner_flag */
	struct value pid, tid, start_time;
	const char *comm;
	struct cgroup *cgroup;
};

/* A word on the user stack that may be a return address. */
struct user_caller {
	uint64_t address;
	uint32_t offset; /* bytes above the stack pointer */
	uint32_t stamp;
};

/* Where a process was, as the module saw it. USER_SITE_GET defines stamps. */
struct user_sample {
	pid_t pid;
	uint64_t time; /* CLOCK_MONOTONIC, nanoseconds */
	uint64_t running_at; /* a later time in the same program, or 0 */
	uint64_t address;
	uint32_t stamp;
	struct user_caller callers[MEMNODE_MAX_CALLERS];
	size_t nr_callers;
};

/* Strings last until user_symbols_close(). What is not known is NULL or 0. */
struct user_location {
	const char *function; /* demangled */
	const char *symbol; /* @function, or the one it was inlined into */
	const char *dso; /* path, as the process saw it */
	uint64_t dso_offset;
	const char *file;
	unsigned int line;
	const char *via; /* the libc function that @function had called */
	const char *problem; /* why @function is NULL, and the remedy */
};

struct user_site {
	struct entry entry;
	struct user_sample sample;

	struct user_location location;
};

struct cache {
	struct entry entry;
	const char *name;

	const char *const *merged_with;
	/* Its directory in sysfs, if it is not known which name is meant. */
	const char *merged_as;
};

/* What to call it in words, where the kernel's name might mislead. */
static inline const char *cache_heading(const struct cache *cache)
{
	return cache->merged_as ?: cache->name;
}

struct origin {
	struct entry entry;
	uint32_t flags; /* enum memnode_origin_flag */
	enum memnode_reason reason; /* or 0 */
	uint32_t
		uncollected; /* keys that an earlier hold recorded it without */
	struct value order;
	const char *context, *gfp, *migratetype;
	struct frame *frame;
	struct owner *owner;
	struct user_site *user_site;
	struct cache *cache;
};

/* All zeros is an empty one. */
struct names {
	struct atoms atoms;
	struct atoms
		owner_atoms; /* comms, and the names and paths of cgroups */
	struct hash_table origins, frames, owners, user_sites, cgroups, caches;
	struct hash_table codes, regions; /* see access.h */
};

struct origin *names_origin(struct names *names, uint64_t id);
struct frame *names_frame(struct names *names, uint64_t id);
struct owner *names_owner(struct names *names, uint64_t id);
struct user_site *names_user_site(struct names *names, uint64_t id);
struct cgroup *names_cgroup(struct names *names, uint64_t id);
struct cache *names_cache(struct names *names, uint64_t id);

/* Whether @frame's site is one of @sites, which ends with NULL. */
bool frame_site_is_among(const struct frame *frame, const char *const *sites);

/* Call these once the parents have been described. */
void names_resolve_frame(struct names *names, struct frame *frame);
void names_resolve_cgroup(struct names *names, struct cgroup *cgroup);

/*
 * Frees the records that were not kept since the last call, but for the caches,
 * which are few.
 */
void names_keep_frame(struct frame *frame);
void names_keep_owner(struct owner *owner);
void names_keep_origin(struct origin *origin);
void names_prune(struct names *names);

void names_free(struct names *names);

#endif
