/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a report in text, some of which the full screen shows too. */
#ifndef MEMNODE_OUTPUT_TEXT_PARTS_H
#define MEMNODE_OUTPUT_TEXT_PARTS_H

#include "analysis/report.h"
#include "output/listing.h"

enum finding_detail {
	FINDING_TITLE,
	FINDING_EVIDENCE,
	FINDING_ADVICE, /* with the gain and the fix */
};

void text_finding(const struct screen *screen, const struct finding *finding,
		  size_t rank, size_t indent, enum finding_detail detail);

/* With @terse, only the findings' sentences, and so perhaps nothing. */
void text_findings(const struct screen *screen, const struct findings *findings,
		   bool terse);

/* A few lines on where the scope runs and its memory is, if that was taken. */
void text_placement(const struct screen *screen, const struct report *report);

/* Its table alone, with at most @limit nodes. */
void text_nodes(const struct screen *screen, const struct report *report,
		size_t limit);

/* Says what follows from having one node, or nodes without memory or CPUs. */
void text_topology_notes(const struct screen *screen,
			 const struct topology *topology, size_t indent);

enum detail {
	DETAIL_TOTALS, /* without zeros, and of the misses those that matter */
	DETAIL_CROSSINGS, /* and the matrices, of the nodes that cross */
	DETAIL_ALL,
};

/* A section's title and all that comes before its rows. */
void text_section_totals(const struct screen *screen,
			 const struct report *report,
			 const struct section *section, enum detail detail);

/* One line in place of a section that is available. */
void text_section_line(const struct screen *screen,
		       const struct section *section);
uint64_t section_total_missed(const struct section *section);
void text_matrices(const struct screen *screen, const struct report *report,
		   const struct section *section, enum detail detail);
void text_type_summary(const struct screen *screen,
		       const struct type_summary *summary);

/* A table of groups in their order, with its legend and footnotes. */
void text_groups(const struct screen *screen, const struct groups *groups,
		 enum memnode_tracker tracker, bool of_moves);
void text_legend(const struct screen *screen, uint32_t labels);

/* Adds a group's cells to the row, and its stacks under it. */
void text_add_cells(struct table *table, const struct group *group);

/* These take the place of the rows of accesses. */
void text_layout(const struct screen *screen, const struct layout *layout);
void text_contention(const struct screen *screen, const struct report *report);

void text_warnings(const struct screen *screen, const struct strings *warnings,
		   size_t indent);

#endif
