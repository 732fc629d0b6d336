/* SPDX-License-Identifier: GPL-2.0 */
/* Why memory is not on the node of the CPU that allocated it. Runs in a lane. */
#ifndef MN_REASON_H
#define MN_REASON_H

#include <linux/gfp.h>

#include "../uapi/memnode.h"

/**
 * struct mn_placement - a remote allocation
 * @local: the CPU's node
 * @home: the memory's
 * @gfp: the request's flags
 * @in_task: the current task's policy and cpuset applied
 */
struct mn_placement {
	int local;
	int home;
	gfp_t gfp;
	bool in_task;
};

enum memnode_reason mn_page_reason(const struct mn_placement *placement, unsigned int order,
				   int named);
enum memnode_reason mn_slab_reason(const struct mn_placement *placement, int named);

#endif
