/* SPDX-License-Identifier: GPL-2.0 */
/* A capture as a source. Its one window is the sum of the chosen intervals. */
#ifndef MEMNODE_SOURCE_CAPTURE_REPLAY_H
#define MEMNODE_SOURCE_CAPTURE_REPLAY_H

#include <stdio.h>

#include "source/capture/merge.h"
#include "source/source.h"

enum replay_bandwidth {
	BANDWIDTH_LEFT_OUT,
	BANDWIDTH_IF_RECORDED,
	BANDWIDTH_REQUIRED,
};

/**
 * struct replay_request - what to read of a capture
 * @path: "-" is standard input
 * @stream: to read in place of opening @path, or NULL; it stays the caller's
 * @query: gets the defaults that suit the capture
 * @trackers_named: it is an error if the capture lacks one of @query's trackers
 * @for_text: @query may get the defaults that are for people
 * @owners: whose rows to keep, or NULL for all
 * @time: which intervals to add up
 * @bandwidth: whether to add that up too
 * @extra_keys: that accesses must keep, beyond those of @query
 * @visitor: optional; is shown each of those intervals
 * @names: to share with other captures, so that their atoms compare; or NULL
 *
 * Only @path and @query are needed. What it points to must outlive the source.
 */
struct replay_request {
	const char *path;
	FILE *stream;
	struct query *query;
	bool trackers_named;
	bool for_text;
	const struct scope *owners;
	struct time_range time;
	enum replay_bandwidth bandwidth;
	uint32_t extra_keys;
	struct interval_visitor visitor;
	struct names *names;
};

/* Returns NULL if it is no capture, or cannot answer the query. Read it once. */
struct source *replay_open(const struct replay_request *request,
			   struct error *error);

/* What messages call the capture at @path. */
const char *replay_name(const char *path);

#endif
