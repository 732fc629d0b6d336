/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots of the running machine. */
#ifndef MEMNODE_SOURCE_MODULE_LIVE_H
#define MEMNODE_SOURCE_MODULE_LIVE_H

#include "model/row_table.h"
#include "resolve/symbols/user.h"
#include "resolve/types/resolver.h"
#include "source/module/feed.h"
#include "source/module/older.h"

/* All zeros is a closed one. */
struct live {
	struct module module;
	struct status status;
	struct names names;
	struct baseline baseline;
	struct user_symbols *symbols; /* if user code is to be named */
	struct type_resolver *types; /* if accesses are to have types */
	uint32_t name_dumps; /* a bit for each dump that the hold needs */
	uint64_t since; /* all records with lesser ids are known */
	struct hold hold;
	struct older older;
	struct feed feed;
	struct backlog backlog;
	size_t origins_kept; /* by the last pruning */
	struct snapshot *
		held; /* if set, live_next() fills it with the live rows of all windows */
	bool started;
	int epoll; /* once @started: all that live_update() attends to */
	struct error failure; /* of a drain, kept for live_next() */
};

/* Reaches the module and reads its status. Call live_close() in any case. */
int live_open(struct live *live, struct error *error);
void live_close(struct live *live);

/*
 * Starts tracking, and opens the first window. If no source of accesses can
 * start, the rest does, and @live->feed says why.
 */
int live_start(struct live *live, const struct hold *hold, struct error *error);

/*
 * Closes the window into an empty @snapshot, and opens the next.
 * Call snapshot_free() even if this fails.
 */
int live_next(struct live *live, struct snapshot *snapshot,
	      struct error *error);

/*
 * After live_open(), if there is a standing hold: fills an empty @snapshot with
 * its totals and all live rows. Call snapshot_free() even if this fails.
 */
int live_read_standing(struct live *live, struct snapshot *snapshot,
		       struct error *error);

/* Between windows, call live_update() when this is readable. */
int live_fd(const struct live *live);
void live_update(struct live *live);

#endif
