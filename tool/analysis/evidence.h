/* SPDX-License-Identifier: GPL-2.0 */
/* The rows that speak for one finding, and the detectors that gather them. */
#ifndef MEMNODE_ANALYSIS_EVIDENCE_H
#define MEMNODE_ANALYSIS_EVIDENCE_H

#include "analysis/report.h"

/* The first two names tell culprits apart. The others only describe one. */
struct clue {
	uint64_t count, bytes;
	bool hedged;
	struct culprit culprit; /* but for its count */
	const char *names[2];
};

/* All zeros is none. */
struct evidence {
	struct clue *clues;
	size_t nr_clues;
	uint64_t count, bytes, hedged;
	uint64_t total; /* set by the detector */
};

void evidence_add(struct evidence *evidence, const struct clue *clue);

/* There must be a clue. This reorders them. */
struct culprit evidence_culprit(struct evidence *evidence);

void evidence_free(struct evidence *evidence);

/* NOLINTBEGIN(bugprone-macro-parentheses): @row is declared here */
#define for_each_row(row, snapshot)                          \
	for (const struct row *row = (snapshot)->rows;       \
	     (snapshot)->nr_rows &&                          \
	     (row) < (snapshot)->rows + (snapshot)->nr_rows; \
	     (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The tool's own rows are neither evidence nor a part of its total. */
static inline bool section_counts(const struct report *report,
				  const struct section *section,
				  const struct row *row)
{
	return row->tracker == section->tracker &&
	       !(row->flags & MEMNODE_ROW_F_OBSERVER) &&
	       query_counts(report->query, row);
}

/* What a finding is a share of: pages or objects of one kind, or samples. */
uint64_t count_events(const struct report *report,
		      const struct section *section,
		      enum memnode_row_kind kind);
uint64_t count_addressed(const struct report *report,
			 const struct section *section);

/* The user code that allocated, which says more than the kernel's site. */
static inline const char *row_allocator(const struct row *row)
{
	return row->origin->user_site->location.function ?:
		       row->origin->frame->site;
}

typedef void detector_fn(struct evidence *evidence, const struct report *report,
			 const struct section *section);

detector_fn detect_handoff, detect_accident, detect_unexplained;
detector_fn detect_ping_pong;
detector_fn detect_first_touch, detect_false_sharing;

#endif
