/* SPDX-License-Identifier: GPL-2.0 */
/* The problems that a report points out. */
#ifndef MEMNODE_ANALYSIS_FINDINGS_H
#define MEMNODE_ANALYSIS_FINDINGS_H

#include "model/snapshot.h"

#define MAX_FINDINGS 5

/* The least evidence for a finding, or for a change in a comparison. */
#define MIN_PAGES 1000
#define MIN_OBJECTS 1000
#define MIN_SAMPLES 50

struct evidence;
struct report;
struct section;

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

/* Adds the rows of @section that show a finding to @evidence. */
typedef void detector_fn(struct evidence *evidence, const struct report *report,
			 const struct section *section);

struct finding_type {
	const char *name; /* in JSON */
	const char *title;
	enum memnode_tracker tracker;
	detector_fn *detect;
	double min_percent; /* of the evidence's total */
	double min_rate; /* a second; for samples, in percent of one CPU's */
};

extern const struct finding_type finding_types[NR_FINDING_KINDS];
extern const uint64_t min_evidence[NR_TRACKERS];

/* One end of a finding. Names are atoms, or NULL if unknown or mixed. */
struct endpoint {
	int node;
	const char *function;
	const char *comm;
	const char *field; /* for false sharing */
};

/* The largest part of a finding's evidence. */
struct culprit {
	uint64_t count;
	struct endpoint from, to;
	const char *memory; /* the cache, mapping or type, or NULL */
	int home; /* for a first touch: where the memory is now */
	bool same_process; /* at both ends */
	bool requested; /* for moves: by a system call or a cpuset */
};

struct finding {
	enum finding_kind kind;
	double weight; /* up to 100 */
	bool hedged; /* the evidence may have a harmless cause */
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
enum skip_reason {
	SKIP_NONE,
	SKIP_NOT_ASKED,
	SKIP_UNAVAILABLE,
	SKIP_FAULTS,
	SKIP_FEW_SAMPLES,
	SKIP_NO_FIELDS,
	SKIP_NODE_FILTER,
};

struct findings {
	bool enabled; /* false for layout, lines and --live */
	struct finding items[NR_FINDING_KINDS]; /* the heaviest first */
	size_t count; /* at most MAX_FINDINGS */
	size_t omitted;
	enum skip_reason skipped[NR_FINDING_KINDS];
};

/* Fills @report->findings from the rows that count in its summaries. */
void findings_collect(struct report *report);

#endif
