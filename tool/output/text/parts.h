/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a report in text, some of which the full screen shows too. */
#ifndef MEMNODE_OUTPUT_TEXT_PARTS_H
#define MEMNODE_OUTPUT_TEXT_PARTS_H

#include "analysis/report.h"
#include "output/format.h"
#include "output/table.h"

/* With @terse, only the findings' sentences, and so perhaps nothing. */
void text_findings(const struct screen *screen, const struct findings *findings,
		   bool terse);

/* Says what follows from having one node, or nodes without memory or CPUs. */
void text_topology_notes(const struct screen *screen,
			 const struct topology *topology, size_t indent);

/* A section's title and all that comes before its rows. */
void text_section_totals(const struct screen *screen,
			 const struct report *report,
			 const struct section *section);
void text_matrices(const struct screen *screen, const struct report *report,
		   const struct section *section);
void text_type_summary(const struct screen *screen,
		       const struct type_summary *summary);

void text_rows(const struct screen *screen, const struct section *section);
void text_moves(const struct screen *screen, const struct section *section);

/* These take the place of the rows of accesses. */
void text_layout(const struct screen *screen, const struct layout *layout);
void text_contention(const struct screen *screen, const struct report *report);

void text_field_column(struct table *table, const struct field *field);
char *text_of_field(const struct field *field, const struct row *row);
char *text_of_group(const struct key *key, const struct field *field,
		    const struct group *group);
struct figure text_marks(uint32_t labels);
void text_legend(const struct screen *screen, uint32_t labels);

#endif
