/* SPDX-License-Identifier: GPL-2.0 */
/* What stands out in a report. views/findings.h puts it into words. */
#ifndef MEMNODE_ANALYSIS_FINDINGS_H
#define MEMNODE_ANALYSIS_FINDINGS_H

#include "model/snapshot.h"

#define MAX_FINDINGS 5

/* The least evidence that counts. */
#define LEAST_PAGES 1000
#define LEAST_OBJECTS 1000
#define LEAST_SAMPLES 50

struct report;

enum finding_kind {
	FINDING_PAGE_HANDOFF,
	FINDING_SLAB_HANDOFF,
	FINDING_FIRST_TOUCH,
	FINDING_SLAB_REUSE,
	FINDING_NODE_FULL,
	FINDING_UNEXPLAINED,
	FINDING_PING_PONG,
	FINDING_FALSE_SHARING,
	NR_FINDING_KINDS
};

struct finding_terms {
	const char *name; /* in JSON */
	const char *title;
	enum memnode_tracker tracker;
};

extern const struct finding_terms finding_terms[NR_FINDING_KINDS];

/* One end of a finding. Names are atoms, or NULL if unknown or mixed. */
struct party {
	int node;
	const char *function;
	const char *comm;
	const char *field; /* for false sharing */
};

/* The largest part of a finding's evidence. */
struct culprit {
	uint64_t count;
	struct party from, to;
	const char *memory; /* the cache, mapping or type, or NULL */
	int home; /* for a first touch: where the memory is now */
	bool same_process; /* at both ends */
	bool requested; /* for moves: by a system call or a cpuset */
};

struct finding {
	enum finding_kind kind;
	double weight; /* up to 100 */
	bool hedged; /* the evidence allows an innocent cause */
	uint64_t count, bytes; /* of the evidence; samples have no bytes */
	uint64_t total; /* what @count is a share of */
	struct culprit culprit;
};

/* Whether the memory has left the node on which it was first touched. */
static inline bool finding_is_of_moved_memory(const struct finding *finding)
{
	return finding->kind == FINDING_FIRST_TOUCH &&
	       finding->culprit.home != finding->culprit.from.node;
}

/* Why a kind of finding could not be looked for. */
enum blind_spot {
	BLIND_NOT,
	BLIND_NOT_ASKED,
	BLIND_UNAVAILABLE,
	BLIND_FAULTS,
	BLIND_FEW_SAMPLES,
	BLIND_NO_FIELDS,
	BLIND_NODE_FILTER,
};

struct findings {
	bool sought; /* not by layout, lines or --live, which ask one question */
	struct finding items[NR_FINDING_KINDS]; /* the heaviest first */
	size_t count; /* at most MAX_FINDINGS */
	size_t omitted;
	enum blind_spot blind[NR_FINDING_KINDS];
};

/* Judges the rows that count in the summaries, by whatever names they have. */
void findings_collect(struct report *report);

#endif
