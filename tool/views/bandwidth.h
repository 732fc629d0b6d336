/* SPDX-License-Identifier: GPL-2.0 */
/* A report's section on cache occupancy and memory bandwidth. */
#ifndef MEMNODE_VIEWS_BANDWIDTH_H
#define MEMNODE_VIEWS_BANDWIDTH_H

#include "model/bandwidth.h"
#include "views/screen.h"

struct json_stream;

void text_bandwidth(const struct screen *screen,
		    const struct bandwidth *bandwidth);
void json_put_bandwidth(struct json_stream *stream,
			const struct bandwidth *bandwidth);

#endif
