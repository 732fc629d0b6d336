/* SPDX-License-Identifier: GPL-2.0 */
/* Words for the findings that come from a placement. All return new strings. */
#ifndef MEMNODE_OUTPUT_CAUSES_H
#define MEMNODE_OUTPUT_CAUSES_H

#include "analysis/report.h"

/* These lack the last full stop. */
char *cause_sentence(const struct finding *finding);
char *cause_advice(const struct finding *finding);

/* Such as "Node 0 has 12 MiB free, and 900 MiB of page cache". */
char *full_node_describe(const struct node_state *node);

/* Such as "postgres (204 and 9 more)". */
char *workload_describe(const struct workload *workload);

/* The settings and what NUMA balancing did; NULL if nothing is known. */
char *settings_describe(const struct report *report);

extern const char *const balancing_state_names[NR_BALANCING_STATES];

#endif
