/* SPDX-License-Identifier: GPL-2.0 */
/* A placement's totals, for each family of processes and for each cgroup. */
#ifndef MEMNODE_ANALYSIS_WORKLOADS_H
#define MEMNODE_ANALYSIS_WORKLOADS_H

#include "model/placement.h"

/* A process with its descendants of the same name, or the members of a cgroup. */
struct workload {
	const struct process_state *first; /* the leader, or else any member */
	const char *cgroup; /* of @first */
	size_t nr_processes;
	uint64_t nr_threads;
	bool has_memory; /* that of some member could be read */
	bool estimated;
	struct spread ran_on; /* nanoseconds */
	struct spread threads;
	struct spread bytes; /* with what the members share counted once */
	uint64_t swapped;
	uint64_t samples, addressed,
		unaddressed; /* as in struct process_state */
	uint64_t placed_samples, remote_samples; /* of data in a known region */
};

/* It points into a placement. All zeros is none. */
struct workloads {
	struct workload total;
	struct workload *families, *cgroups; /* the busiest first */
	size_t nr_families, nr_cgroups;
};

void workloads_collect(struct workloads *workloads,
		       const struct placement *placement);
void workloads_free(struct workloads *workloads);

/* NULL if @pid is not among the placement's processes. */
const struct workload *workloads_family_of(const struct workloads *workloads,
					   const struct placement *placement,
					   pid_t pid);

#endif
