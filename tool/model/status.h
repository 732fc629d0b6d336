/* SPDX-License-Identifier: GPL-2.0 */
/* What the module says of itself. */
#ifndef MEMNODE_MODEL_STATUS_H
#define MEMNODE_MODEL_STATUS_H

#include <stdbool.h>
#include <stddef.h>

#include "model/constants.h"
#include "model/value.h"

#define UPGRADE_MODULE "load the memnode.ko of release " MEMNODE_VERSION
#define TRACKER_MISSING "the module is too old to track this; " UPGRADE_MODULE

/* How well one allocation path is seen. Its strings are atoms. */
struct path {
	enum memnode_tracker tracker;
	enum memnode_coverage coverage;
	const char *name;
	const char *detail; /* or NULL */
};

struct coverage {
	struct path *paths;
	size_t nr_paths;
};

enum memory_use {
	MEMORY_RECORDS,
	MEMORY_OBJECTS,
	MEMORY_NODES,
	MEMORY_CPUS,
	MEMORY_OTHER,
	MEMORY_ACCESS,
	NR_MEMORY_USES
};

struct source_status {
	const char *problem; /* why it cannot work here, or NULL */
	const char *pmu; /* the hardware that it would use */
};

/* What "memnodectl start" or a module parameter has left tracking. */
struct standing {
	bool present;
	bool scoped;
	uint32_t trackers; /* TRACK_* */
	uint32_t keys; /* enum memnode_key */
	uint64_t since; /* CLOCK_MONOTONIC, nanoseconds */
	enum memnode_source source; /* with TRACK_ACCESS */
	uint32_t frequency;
	uint32_t overhead; /* as MEMNODE_A_OVERHEAD; 0 if it is exact */
	uint64_t recorded,
		passed_over; /* allocations that the ceiling covers */
};

struct status {
	const char *version; /* an atom */
	uint32_t trackers; /* TRACK_* */
	uint32_t keys; /* enum memnode_key */
	bool has_ceiling; /* it takes OVERHEAD, and CPUS in SAMPLE */
	struct value page_size;
	struct value holds, max_holds;
	struct value rows, scope_rows, object_mb, access_rows;
	struct value memory_bytes[NR_MEMORY_USES];
	struct coverage coverage;
	struct standing standing;
	uint32_t built_sources; /* 1 << enum memnode_source */
	struct source_status sources[NR_SOURCES];
	const char *bandwidth_problem; /* NULL if resctrl can monitor */
};

static inline double overhead_percent(uint32_t overhead)
{
	return 100.0 * overhead / MEMNODE_MAX_OVERHEAD;
}

static inline double recorded_ratio(uint64_t recorded, uint64_t passed_over)
{
	return passed_over ? (double)recorded /
				     ((double)recorded + (double)passed_over) :
			     1;
}

static inline bool path_is_gap(const struct path *path,
			       enum memnode_tracker tracker)
{
	return path->tracker == tracker &&
	       path->coverage == MEMNODE_COVERAGE_GAP;
}

/* Null if the module left out any part. */
static inline struct value status_total_memory(const struct status *status)
{
	uint64_t total = 0;

	for (enum memory_use use = 0; use < NR_MEMORY_USES; use++) {
		if (use == MEMORY_ACCESS && !(status->trackers & TRACK_ACCESS))
			continue;
		if (status->memory_bytes[use].type == VALUE_NULL)
			return (struct value){};
		total += status->memory_bytes[use].number;
	}
	return number_value(total);
}

#endif
