/* SPDX-License-Identifier: GPL-2.0 */
/* Reports and status for people. */
#ifndef MEMNODE_OUTPUT_TEXT_TEXT_H
#define MEMNODE_OUTPUT_TEXT_TEXT_H

#include "analysis/report.h"
#include "output/format.h"
#include "output/table.h"

void text_report(const struct screen *screen, const struct report *report);

/* @status is NULL if the module could not be reached. */
/* Returns a new string, in the words of the flags that would start it. */
char *text_standing(const struct standing *standing);
void text_status(const struct screen *screen, const struct topology *topology,
		 const struct status *status);

/* The parts of a report's section. */
void text_matrices(const struct screen *screen, const struct report *report,
		   const struct section *section);
void text_live_nodes(const struct screen *screen, const struct report *report,
		     const struct section *section);
void text_summary(const struct screen *screen, const struct report *report,
		  const struct section *section);
void text_sampling(const struct screen *screen,
		   const struct sampling *sampling);
void text_residency(const struct screen *screen, const struct report *report);
void text_rows(const struct screen *screen, const struct section *section);
void text_moves(const struct screen *screen, const struct section *section);

/* A field's column, if it has one; and a new string for its cell, or NULL. */
void text_field_column(struct table *table, const struct field *field);
char *text_of_field(const struct field *field, const struct row *row);

/* The same, or what stands in for a value that the group cannot have. */
char *text_of_group(const struct key *key, const struct field *field,
		    const struct group *group);

/* The letters of the NOTE column, and what they mean. */
struct figure text_marks(uint32_t labels);
void text_legend(const struct screen *screen, uint32_t labels);

/* A section's title and all that comes before its rows. */
void text_section_totals(const struct screen *screen,
			 const struct report *report,
			 const struct section *section);

/* Returns a new string: what was measured, and through which filters. */
char *text_subject(const struct query *query, const struct run_facts *facts);
const char *text_nothing_listed(const struct query *query,
				enum memnode_tracker tracker);

/* Says what follows from having one node, or nodes without memory or CPUs. */
void text_topology_notes(const struct screen *screen,
			 const struct topology *topology, size_t indent);

#endif
