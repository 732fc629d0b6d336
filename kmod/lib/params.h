/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MN_PARAMS_H
#define MN_PARAMS_H

#include <linux/types.h>

#define MN_MAX_ROWS		1048576U
#define MN_MAX_SCOPE_ROWS	262144U
#define MN_MAX_OBJECT_MB	32768
#define MN_MAX_ACCESS_ROWS	262144U

/* Writable at any time; each is read when what it sizes is next set up. */
struct mn_params {
	unsigned int rows;
	unsigned int scope_rows;
	unsigned int object_mb;
	unsigned int access_rows;
	bool no_hooks;
};

extern struct mn_params mn_params;

#endif
