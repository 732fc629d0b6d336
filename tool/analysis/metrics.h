/* SPDX-License-Identifier: GPL-2.0 */
/* Counters that add up snapshots for as long as an export runs. */
#ifndef MEMNODE_ANALYSIS_METRICS_H
#define MEMNODE_ANALYSIS_METRICS_H

#include "model/keys.h"
#include "analysis/ledger.h"

#define DEFAULT_METRIC_NAMES 50
#define MAX_METRIC_NAMES 10000

/* With more nodes, a pair gets its series only when it first counts. */
#define MAX_PREFILLED_NODES 16

enum dimension {
	BY_CGROUP,
	BY_CACHE,
	BY_SITE,
	NR_DIMENSIONS
};

struct node_pair {
	int from, to;
	uint32_t quantities; /* a bit for each that has a series */
	uint64_t values[NR_QUANTITIES];
};

struct missed_total {
	enum memnode_tracker tracker;
	char *cause;
	uint64_t count;
};

/* Set the first four members of all zeros. It refers to no struct names. */
struct metrics {
	uint32_t trackers; /* TRACK_* */
	uint32_t dimensions; /* a bit for each */
	size_t top;
	bool has_reasons;

	uint64_t nanoseconds;
	struct node_pair **pairs; /* by rising nodes */
	size_t nr_pairs;
	struct hash_table pair_index;
	uint64_t remote_by_reason[NR_TRACKERS][NR_REASONS];
	struct missed_total *missed;
	size_t nr_missed;
	bool estimated;
	struct ledger ledgers[NR_DIMENSIONS];
};

/* The entry of --by that it stands for. */
const struct key *dimension_key(enum dimension dimension);

/* Takes the totals of the standing hold. This comes before any window. */
void metrics_add_standing(struct metrics *metrics,
			  const struct snapshot *snapshot);

/* Takes a window whose live rows are all that is tracked. */
void metrics_add_window(struct metrics *metrics,
			const struct snapshot *snapshot);

void metrics_free(struct metrics *metrics);

#endif
