// SPDX-License-Identifier: GPL-2.0
/* The parameters' defaults and limits. */

#include <linux/moduleparam.h>

#include "lib/params.h"

struct mn_params mn_params = {
	.scope_rows = 4096,
	.access_rows = 1024,
};

#define bounded_param(name, least, most)						\
	static int set_##name(const char *text, const struct kernel_param *param)	\
	{										\
		return param_set_uint_minmax(text, param, least, most);			\
	}										\
	static const struct kernel_param_ops name##_ops = {				\
		.set = set_##name,							\
		.get = param_get_uint,							\
	};										\
	module_param_cb(name, &name##_ops, &mn_params.name, 0644)

static int set_rows(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, 0) ?
	       param_set_uint_minmax(text, param, 64, MN_MAX_ROWS) : 0;
}

static const struct kernel_param_ops rows_ops = { .set = set_rows, .get = param_get_uint };
module_param_cb(rows, &rows_ops, &mn_params.rows, 0644);
MODULE_PARM_DESC(rows, "Rows per node, 64 to 1048576 (default 0: they grow, to one for each page)");

bounded_param(scope_rows, 0, MN_MAX_SCOPE_ROWS);
MODULE_PARM_DESC(scope_rows, "More rows per node, kept for scopes, 0 to 262144 (default 4096)");

bounded_param(object_mb, 0, MN_MAX_OBJECT_MB);
MODULE_PARM_DESC(object_mb, "MiB for slab objects, to 32768 (default 0: 0.1% of RAM, at least 16)");

bounded_param(access_rows, 16, MN_MAX_ACCESS_ROWS);
MODULE_PARM_DESC(access_rows, "Access rows per CPU and client, 16 to 262144 (default 1024)");

module_param_named(no_hooks, mn_params.no_hooks, bool, 0644);
MODULE_PARM_DESC(no_hooks, "Attach no kprobes; bulk calls and migration then go unseen");
