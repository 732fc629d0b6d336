// SPDX-License-Identifier: GPL-2.0
/* Attaches and detaches sets of tracepoint probes. */

#include <linux/string.h>

#include "lib/tracepoint.h"

static void match_name(struct tracepoint *candidate, void *data)
{
	struct mn_tracepoint *point = data;

	if (!strcmp(candidate->name, point->name))
		point->attached = candidate;
}

static int attach_tracepoint(struct mn_tracepoint *point)
{
	int err;

	for_each_kernel_tracepoint(match_name, point);
	if (!point->attached)
		return -ENODEV;
	err = tracepoint_probe_register(point->attached, point->probe, NULL);
	if (err)
		point->attached = NULL;
	return err;
}

/* All or none, in order. List frees before allocations, so that no record goes stale. */
int mn_tracepoints_attach(struct mn_tracepoint *points, unsigned int nr)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < nr && !err; i++)
		err = attach_tracepoint(&points[i]);
	if (err)
		mn_tracepoints_detach(points, nr);
	return err;
}

/* In reverse order. When this returns, none of the probes is running. */
void mn_tracepoints_detach(struct mn_tracepoint *points, unsigned int nr)
{
	while (nr--) {
		if (points[nr].attached)
			tracepoint_probe_unregister(points[nr].attached, points[nr].probe, NULL);
		points[nr].attached = NULL;
	}
	tracepoint_synchronize_unregister();
}
