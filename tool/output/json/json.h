/* SPDX-License-Identifier: GPL-2.0 */
/* Answers for programs, each as one line of JSON. */
#ifndef MEMNODE_OUTPUT_JSON_JSON_H
#define MEMNODE_OUTPUT_JSON_JSON_H

#include <stdio.h>

#include "analysis/comparison.h"
#include "model/residency.h"

void json_report(FILE *file, const struct report *report);
void json_diff(FILE *file, const struct comparison *comparison);
void json_where(FILE *file, const struct residency *residency);

/* If the module could not be reached, @status is NULL and @reason says why. */
void json_status(FILE *file, const struct topology *topology,
		 const struct status *status, const char *reason);

#endif
