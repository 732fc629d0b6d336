/* SPDX-License-Identifier: GPL-2.0 */
/* Where and how a run was measured, and a capture made. */
#ifndef MEMNODE_MODEL_RECORDING_H
#define MEMNODE_MODEL_RECORDING_H

#include "model/bandwidth.h"
#include "model/sampling.h"
#include "model/value.h"
#include "util/alloc.h"

/* Its strings are NULL if they are not known. */
struct recording {
	const char *release; /* of the memnodectl that recorded */
	const char *host, *kernel, *architecture;
	struct value wall_time; /* of its start, on CLOCK_REALTIME */
	struct value page_size;
	uint32_t trackers; /* TRACK_* */
	uint32_t keys; /* enum memnode_key */
	bool has_bandwidth;
	bool of_tasks; /* the scope was a command, -p or -t */

	/* Of the part that was read. */
	uint64_t nr_intervals;
	bool cut_short;
	struct strings warnings;
};

/* How the snapshot came to be. */
struct run_facts {
	const char *subject; /* such as "the whole system" */
	bool scoped;
	bool narrowed; /* to that scope, from a capture of the whole system */
	bool cgroup_removed; /* the one that is the scope */
	const char *unavailable[NR_TRACKERS]; /* why, or NULL */
	struct sampling sampling;
	const struct bandwidth *bandwidth; /* if it was asked for */
	struct type *layout_type; /* that the query names, if it was found */
	const struct recording *recording; /* if it was read from a capture */
};

/* The module's parameter that gives this run more rows. */
static inline const char *rows_parameter(const struct run_facts *facts)
{
	return facts->scoped && !facts->narrowed ? "scope_rows" : "rows";
}

#endif
