/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a report and of the status that only accesses have, in JSON. */
#ifndef MEMNODE_OUTPUT_JSON_ACCESS_H
#define MEMNODE_OUTPUT_JSON_ACCESS_H

#include "analysis/report.h"
#include "output/json/stream.h"

/* The source, its rate and its meaning, as members of the section. */
void json_put_sampling(struct json_stream *stream, const struct report *report,
		       const struct section *section);

/* All but the matrix. */
struct json_object *json_access_summary(const struct report *report,
					const struct section *section);

/* @aspects has a bit for each enum aspect to show. */
struct json_object *json_columns(const struct breakdown *breakdown,
				 uint32_t aspects);

struct json_object *json_sources(const struct status *status);

#endif
