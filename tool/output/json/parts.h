/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a report in JSON, some of which diff and the web page use too. */
#ifndef MEMNODE_OUTPUT_JSON_PARTS_H
#define MEMNODE_OUTPUT_JSON_PARTS_H

#include "analysis/report.h"
#include "output/json/stream.h"
#include "output/listing.h"

struct json_object *json_recording(const struct recording *recording);
struct json_object *json_finding(const struct finding *finding);

/* Null if the report has no placement. */
struct json_object *json_placement(const struct report *report);

/* Returns a new table, with a column for each member of a row. */
struct table *json_table(const struct groups *groups,
			 enum memnode_tracker tracker, bool of_moves);

/* Sets a group's members of the kinds in @wanted. Its labels come last. */
void json_set_cells(struct json_object *object, const struct table *table,
		    uint32_t wanted, const struct group *group);

/* The source, its rate and its meaning, as members of the section. */
void json_put_sampling(struct json_stream *stream, const struct report *report,
		       const struct section *section);

/* All but the matrix. */
struct json_object *json_access_summary(const struct report *report,
					const struct section *section);

/* @aspects has a bit for each enum aspect to show. */
struct json_object *json_breakdown(const struct breakdown *breakdown,
				   uint32_t aspects);

struct json_object *json_type_summary(const struct type_summary *summary);

/* A NULL @layout gives null. */
struct json_object *json_layout(const struct layout *layout);

void json_put_contention(struct json_stream *stream,
			 const struct contention *contention);

#endif
