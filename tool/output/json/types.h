/* SPDX-License-Identifier: GPL-2.0 */
/* Data types in JSON: the share resolved, a layout and contended lines. */
#ifndef MEMNODE_OUTPUT_JSON_TYPES_H
#define MEMNODE_OUTPUT_JSON_TYPES_H

#include "analysis/report.h"
#include "output/json/stream.h"

struct json_object *json_type_summary(const struct type_summary *summary);

/* A NULL @layout gives null. */
struct json_object *json_layout(const struct layout *layout);

void json_put_contention(struct json_stream *stream,
			 const struct contention *contention);

#endif
