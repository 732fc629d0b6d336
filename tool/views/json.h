/* SPDX-License-Identifier: GPL-2.0 */
/* Reports and status for programs, each as one line of JSON. */
#ifndef MEMNODE_VIEWS_JSON_H
#define MEMNODE_VIEWS_JSON_H

#include <stdio.h>

#include "model/report.h"

void json_report(FILE *file, const struct report *report);

/* If the module could not be reached, @status is NULL and @reason says why. */
void json_status(FILE *file, const struct topology *topology,
		 const struct status *status, const char *reason);

#endif
