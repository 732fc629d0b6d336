/* SPDX-License-Identifier: GPL-2.0 */
/* What lies behind a mapping: a file, shared memory or anonymous memory. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_BACKING_H
#define MEMNODE_RESOLVE_SYMBOLS_BACKING_H

#include <stdbool.h>

#include "resolve/symbols/mapping_event.h"

#define ANONYMOUS_NAME "[anon]"

struct backing {
	const char *name; /* a path, or such as "[heap]" */
	dev_t device; /* 0 if there is no inode */
	uint64_t inode;
	uint32_t generation;
	bool has_generation;
	size_t references;
};

/* Returns a reference. */
struct backing *backing_new(const struct mapping_event *event);

/* Both accept NULL. */
void backing_hold(struct backing *backing);
void backing_put(struct backing *backing);

bool backing_equal(const struct backing *a, const struct backing *b);

#endif
