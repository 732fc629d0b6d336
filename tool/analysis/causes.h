/* SPDX-License-Identifier: GPL-2.0 */
/* The detectors that read a placement, and the cures for what they find. */
#ifndef MEMNODE_ANALYSIS_CAUSES_H
#define MEMNODE_ANALYSIS_CAUSES_H

#include "analysis/capacity.h"
#include "analysis/report.h"
#include "os/proc.h"

/* What the detectors have found so far. All zeros but @report is nothing. */
struct causes {
	const struct report *report;
	const struct placement *placement;
	struct finding *findings;
	size_t count;

	/* The processes whose remote accesses are not those of a first touch. */
	struct id_set explained;
};

/* Appends a finding about @process, which may be NULL. It lasts until the next. */
struct finding *causes_add(struct causes *causes, enum finding_kind kind,
			   const struct process_state *process);

/* From @finding->count samples, of which a cure could save @saved. */
void finding_set_cost(struct finding *finding,
		      const struct placement *placement, double saved);

/* The percentage of a CPU that it takes to fetch @bytes from another node. */
double transfer_weight(uint64_t bytes, uint64_t window);

void detect_misplaced_memory(struct causes *causes);
void detect_starved_node(struct causes *causes);
void detect_balancing_cost(struct causes *causes);
void detect_remote_devices(struct causes *causes);

/* Moves the findings that no other explains to @findings, the heaviest first. */
void rank_findings(const struct causes *causes, struct findings *findings);

/* The processes that a cure acts on, and what they have. */
struct patient {
	const struct placement *placement;
	uint64_t window; /* nanoseconds */
	const struct process_state *process; /* the busiest */
	struct id_set pids;
	const struct memory_region **regions;
	size_t nr_regions;
	struct spread bytes, ran_on;
};

/* Call patient_add() for each process, patient_measure(), and then the cures. */
struct patient patient_new(const struct causes *causes,
			   const struct process_state *process);
void patient_add(struct patient *patient, pid_t pid);
void patient_add_family(struct patient *patient);
void patient_measure(struct patient *patient);
void patient_free(struct patient *patient);

bool patient_uses_device_on(const struct patient *patient, int node);

/*
 * Each of these gives @cause its cure and fix, and returns true; or notes the
 * obstacle, if that is the first, and returns false. Pages move to @cause->node.
 */
bool cure_by_moving_pages(struct diagnosis *cause,
			  const struct patient *patient,
			  const struct node_set *homes);
bool cure_by_moving_threads(struct diagnosis *cause,
			    const struct patient *patient, int node);
bool cure_by_cpuset(struct diagnosis *cause, const struct patient *patient,
		    const struct node_set *homes);
bool cure_by_growing_pool(struct diagnosis *cause,
			  const struct patient *patient,
			  const struct node_set *homes, uint64_t page_size,
			  uint64_t bytes);
bool cure_by_eviction(struct diagnosis *cause, const struct patient *patient,
		      const struct memory_region *file, uint64_t bytes);

/* These two relieve @cause->node, with the help of @cause->home. */
bool cure_by_widening_cpuset(struct diagnosis *cause,
			     const struct patient *patient);
bool cure_by_moving_pool(struct diagnosis *cause,
			 const struct patient *patient);

void cure_by_sysctl(struct diagnosis *cause, const char *name, uint64_t value);

/* Adds to any other cure. */
void cure_by_steering_irqs(struct diagnosis *cause,
			   const struct placement *placement);

#endif
