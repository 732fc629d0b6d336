/* SPDX-License-Identifier: GPL-2.0 */
/* Reports and status for programs, each as one line of JSON. */
#ifndef MEMNODE_OUTPUT_JSON_JSON_H
#define MEMNODE_OUTPUT_JSON_JSON_H

#include <stdio.h>

#include "analysis/report.h"

struct json_object;

void json_report(FILE *file, const struct report *report);

/* Members that each row has. @labels are of enum label. */
void json_set_nodes(struct json_object *object, const struct row *row);
void json_set_fields(struct json_object *object, const struct key_list *by,
		     const struct row *row);
void json_set_labels(struct json_object *object, uint32_t labels);

/* If the module could not be reached, @status is NULL and @reason says why. */
void json_status(FILE *file, const struct topology *topology,
		 const struct status *status, const char *reason);

#endif
