/* SPDX-License-Identifier: GPL-2.0 */
/* A report's section on cache occupancy and memory bandwidth. */
#ifndef MEMNODE_OUTPUT_BANDWIDTH_H
#define MEMNODE_OUTPUT_BANDWIDTH_H

#include "model/bandwidth.h"
#include "output/screen.h"

struct json_stream;

void text_bandwidth(const struct screen *screen,
		    const struct bandwidth *bandwidth);
void json_put_bandwidth(struct json_stream *stream,
			const struct bandwidth *bandwidth);

/* For the status. @problem is NULL if resctrl can monitor. */
void text_bandwidth_status(const struct screen *screen, const char *problem);
void json_put_bandwidth_status(struct json_stream *stream, const char *problem);

#endif
