/* SPDX-License-Identifier: GPL-2.0 */
/* The module parameters that size the tables and limit the probes. */
#ifndef MN_PARAMS_H
#define MN_PARAMS_H

#include <linux/types.h>

#define MN_MAX_ROWS		1048576U
#define MN_MAX_SCOPE_ROWS	262144U
#define MN_MAX_OBJECT_MB	32768
#define MN_MAX_ACCESS_ROWS	262144U

/**
 * struct mn_params - writable at any time; each is read when what it governs is next set up
 * @rows: rows in each node's common pool, the other tables being in proportion; 0 to grow
 * @scope_rows: more rows on each node, for holds with a scope
 * @object_mb: MiB for the slab object table; 0 for a share of RAM
 * @access_rows: rows for each CPU and hold that samples
 * @no_hooks: attach no kprobes
 */
struct mn_params {
	unsigned int rows;
	unsigned int scope_rows;
	unsigned int object_mb;
	unsigned int access_rows;
	bool no_hooks;
};

extern struct mn_params mn_params;

#endif
