/* SPDX-License-Identifier: GPL-2.0 */
/* The module's counts for one window. */
#ifndef MEMNODE_MODEL_SNAPSHOT_H
#define MEMNODE_MODEL_SNAPSHOT_H

#include "model/access.h"
#include "model/status.h"
#include "os/topology.h"

struct amount {
	uint64_t count;
	uint64_t bytes;
	uint64_t bytes_requested;
};

struct row {
	uint64_t id; /* 0 for a level, which is never subtracted */
	struct amount amount;
	enum memnode_row_kind kind; /* not for accesses */
	enum memnode_tracker tracker;
	uint32_t flags; /* enum memnode_row_flag */
	int home; /* NO_NODE for an access whose address was lost */
	union {
		int alloc_node; /* NO_NODE for a move of older pages */
		int cpu_node; /* for an access */
	};
	int free_node, to_node; /* or NO_NODE */
	struct origin *origin;

	/* Blank unless this is a cross-node free. */
	struct frame *free_frame;
	struct owner *free_owner;
	const char *free_context;
	/* Bounds of the latest series of such frees of pages; 0 if unknown. */
	uint64_t first_time, last_time;
	/* Of a sum of rows: when its first series began, and the largest count. */
	uint64_t since, peak;

	/* Only for moves. */
	enum memnode_move_cause move_cause; /* or 0 */
	struct owner *mapper; /* of pages older than the hold, or NULL */

	struct access *access; /* its own; NULL for pages and slab */
};

struct missed {
	enum memnode_tracker tracker;
	const char *name; /* an atom */
	uint64_t count;
};

/* All zeros is an empty one. It refers to a struct names, which outlives it. */
struct snapshot {
	uint64_t start, end; /* CLOCK_MONOTONIC, nanoseconds */
	struct topology topology;
	struct row *rows;
	size_t nr_rows;
	struct missed *missed;
	size_t nr_missed;
	struct coverage coverage;
	uint64_t
		lost_mappings; /* for want of which user code may be misnamed */

	/* With accesses. */
	uint64_t folded_samples; /* put in overflow rows by the tool */
	struct value resident_bytes, tracked_bytes;
};

/* The running totals at the end of the previous window. */
struct baseline {
	uint64_t time;
	struct total *totals; /* by rising id */
	size_t nr_totals;
	struct missed *missed;
	size_t nr_missed;
	uint64_t lost_mappings;
};

static inline bool row_is_remote(const struct row *row)
{
	return row->alloc_node != NO_NODE && row->home != NO_NODE &&
	       row->home != row->alloc_node;
}

static inline bool row_is_cross_node(const struct row *row)
{
	return row->kind == MEMNODE_ROW_FREE &&
	       row->free_node != row->alloc_node;
}

/* By compaction or collapse. Only a hold with the key move_cause has these. */
static inline bool row_is_local_move(const struct row *row)
{
	return row->kind == MEMNODE_ROW_MOVE && row->to_node == row->home;
}

/* Whether the freer may have been handed the memory, to use it. */
static inline bool row_is_consumer_free(const struct row *row)
{
	/* An overflow row of objects has lost its marks. */
	if (row->tracker == MEMNODE_TRACKER_SLAB &&
	    (row->flags & MEMNODE_ROW_F_OVERFLOW))
		return false;
	return row_is_cross_node(row) &&
	       !(row->flags &
		 (MEMNODE_ROW_F_DEFERRED | MEMNODE_ROW_F_POOL_FLUSH |
		  MEMNODE_ROW_F_TEARDOWN | MEMNODE_ROW_F_RECLAIMED |
		  MEMNODE_ROW_F_EVICTED | MEMNODE_ROW_F_OBSERVER));
}

/* Who made an access, who maps older pages that moved, or who allocated. */
static inline struct owner *row_owner(const struct row *row)
{
	if (row->access)
		return row->access->owner;
	return row->mapper ? row->mapper : row->origin->owner;
}

/* An object that is older than the hold has a cache, but no origin. */
static inline struct cache *row_cache(const struct row *row)
{
	if (row->access && row->access->cache->entry.id)
		return row->access->cache;
	return row->origin->cache;
}

/* Why a remote row is so, or 0 for a local one. */
enum memnode_reason row_reason(const struct row *row);

/* The keys that a row lacks because an earlier hold did without them. */
uint32_t row_uncollected(const struct row *row);

void amount_add(struct amount *sum, const struct amount *amount);

/* Adds the amount of @row to that of @sum, and keeps their latest series. */
void row_add(struct row *sum, const struct row *row);

/*
 * Turns the running totals in @snapshot into what happened since @baseline,
 * dropping rows that did not change, and moves @baseline up to it.
 */
void snapshot_subtract(struct snapshot *snapshot, struct baseline *baseline);

/* The same for the rows alone, in mid-window. */
void snapshot_subtract_rows(struct snapshot *snapshot,
			    struct baseline *baseline);

/* Works out the sites, stacks and cgroup paths that the rows refer to. */
void snapshot_resolve(const struct snapshot *snapshot, struct names *names);

/* The nodes that are online or in a row: one may have come and gone. */
struct node_set snapshot_nodes(const struct snapshot *snapshot);

uint64_t snapshot_missed(const struct snapshot *snapshot,
			 enum memnode_tracker tracker, const char *name);

void snapshot_free(struct snapshot *snapshot);
void baseline_free(struct baseline *baseline);

/* All zeros is none. */
struct copies {
	struct hash_table records;
	struct atoms owner_atoms;
};

/*
 * Points the rows of a resolved @snapshot at copies of their records, which
 * @copies then owns. Of its names it needs only the atoms that are never
 * pruned, and those do not change.
 */
void snapshot_detach(struct snapshot *snapshot, struct copies *copies);
void copies_free(struct copies *copies);

#endif
