/* SPDX-License-Identifier: GPL-2.0 */
/* Counters that add up snapshots for as long as an export runs. */
#ifndef MEMNODE_ANALYSIS_METRICS_H
#define MEMNODE_ANALYSIS_METRICS_H

#include "analysis/findings.h"
#include "model/keys.h"
#include "model/recording.h"
#include "model/snapshot.h"

enum metric {
	PAGES_ALLOCATED,
	PAGES_FREED,
	PAGES_HANDED_OFF,
	PAGES_MOVED,
	PAGES_BALANCED,
	PAGES_LIVE,
	SLAB_ALLOCATED,
	SLAB_FREED,
	SLAB_LIVE,
	ACCESS_SAMPLES,
	ACCESS_MISPLACED,
	NR_METRICS
};

/* What a row adds to a metric. It crosses nodes if @from and @to differ. */
struct metric_delta {
	enum metric metric;
	int from, to;
	uint64_t value; /* bytes for a gauge, else a count */
};

/* Returns false for a row that adds to none. */
bool metric_delta_of(const struct row *row, struct metric_delta *delta);

static inline enum memnode_tracker metric_tracker(enum metric metric)
{
	if (metric >= ACCESS_SAMPLES)
		return MEMNODE_TRACKER_ACCESS;
	return metric < SLAB_ALLOCATED ? MEMNODE_TRACKER_PAGES :
					 MEMNODE_TRACKER_SLAB;
}

/* Each window replaces a gauge, and adds to a counter. */
static inline bool metric_is_gauge(enum metric metric)
{
	return metric == PAGES_LIVE || metric == SLAB_LIVE;
}

/* Names kept beyond those that are listed, in case they rise again. */
#define RANK_RESERVE 4096

/* The totals of one cgroup, cache or site, by metric and by cross-node. */
struct series {
	char *name; /* UTF-8 without control characters */
	char *module; /* the same, of a site; else empty */
	uint64_t values[NR_METRICS][2];
	double recent[NR_METRICS][2]; /* the same, with exponential decay */
	double score;
	uint32_t trackers; /* TRACK_*: those that have ever had a value */
	bool listed;
};

/* The names of one dimension. It owns their strings. */
struct series_rank {
	struct series **series; /* after ranking, the listed ones first */
	size_t nr_series, nr_listed;
	struct hash_table index;
};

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
	uint32_t has_series; /* a bit for each that has a series */
	uint64_t values[NR_METRICS];
};

struct missed_total {
	enum memnode_tracker tracker;
	char *cause;
	uint64_t count;
};

/* In bytes, but for @spilled. As in struct node_state. */
struct node_pressure {
	int id;
	struct value total, memory[NR_MEMORY_KINDS], least_free, hugetlb_free;
	struct value min_mark, low_mark, high_mark;
	struct value spilled;
};

enum verdict {
	VERDICT_NONE, /* it could not be looked for */
	VERDICT_CLEAR,
	VERDICT_HEDGED,
	VERDICT_RAISED,
};

/* Set the first four members and zero the rest. It owns all its strings. */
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
	double recorded_ratio; /* of the last snapshot */
	struct series_rank ranks[NR_DIMENSIONS];

	struct value events[NR_VM_EVENTS]; /* since boot */
	/* Of the latest window. */
	struct node_pressure *nodes;
	size_t nr_nodes;
	enum verdict verdicts[NR_FINDING_KINDS];
};

/* The entry of --by that it stands for. */
const struct key *dimension_key(enum dimension dimension);

/* Takes the totals of the standing hold. This comes before any window. */
void metrics_add_standing(struct metrics *metrics,
			  const struct snapshot *snapshot);

/* Takes a window whose live rows are all that is tracked. */
void metrics_add_window(struct metrics *metrics,
			const struct snapshot *snapshot);

/* Replaces the nodes' pressure and the findings with those of a window. */
void metrics_set_state(struct metrics *metrics, const struct snapshot *snapshot,
		       const struct run_facts *facts);

/* Takes the machine's totals since boot. */
void metrics_set_events(struct metrics *metrics,
			const struct value events[NR_VM_EVENTS]);

void metrics_free(struct metrics *metrics);

#endif
