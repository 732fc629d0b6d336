// SPDX-License-Identifier: GPL-2.0
/* Loading, unloading and the module's parameters. */

#include <linux/module.h>
#include <linux/moduleparam.h>

#include "autostart.h"
#include "compat.h"
#include "missed.h"
#include "netlink.h"
#include "params.h"
#include "sampler.h"
#include "shadow.h"
#include "slab_cache.h"
#include "store.h"
#include "symbol.h"

struct mn_params mn_params = {
	.rows = 16384,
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

bounded_param(rows, 64, MN_MAX_ROWS);
MODULE_PARM_DESC(rows, "Rows per node, 64 to 1048576 (default 16384)");

bounded_param(scope_rows, 0, MN_MAX_SCOPE_ROWS);
MODULE_PARM_DESC(scope_rows, "More rows per node, kept for scopes, 0 to 262144 (default 4096)");

bounded_param(object_mb, 0, MN_MAX_OBJECT_MB);
MODULE_PARM_DESC(object_mb, "MiB for slab objects, to 32768 (default 0: 0.1% of RAM, at least 16)");

bounded_param(access_rows, 16, MN_MAX_ACCESS_ROWS);
MODULE_PARM_DESC(access_rows, "Access rows per CPU and client, 16 to 262144 (default 1024)");

module_param_named(no_hooks, mn_params.no_hooks, bool, 0644);
MODULE_PARM_DESC(no_hooks, "Attach no kprobes; bulk calls and migration then go unseen");

static void release_standing_hold(void)
{
	mutex_lock(&mn_lock);
	if (mn_hold_standing())
		mn_hold_release(mn_hold_standing());
	mutex_unlock(&mn_lock);
}

static int __init mn_init(void)
{
	int err;

	mn_slab_cache_init();

	err = mn_missed_init();
	if (err)
		return err;
	err = mn_shadow_init();
	if (err)
		goto exit_missed;
	err = mn_symbol_init();
	if (err)
		goto exit_shadow;
	err = mn_samplers_init();
	if (err)
		goto exit_symbol;
	err = mn_gc_init();
	if (err)
		goto exit_samplers;
	err = mn_autostart_init();
	if (err)
		goto exit_tidy;
	err = mn_netlink_init();
	if (err)
		goto exit_autostart;
	return 0;

exit_autostart:
	release_standing_hold();
exit_tidy:
	mn_gc_exit();
exit_samplers:
	mn_samplers_exit();
exit_symbol:
	mn_symbol_exit();
exit_shadow:
	mn_shadow_exit();
exit_missed:
	mn_missed_exit();
	return err;
}

/* The other holds pin the module, so they are gone by now. */
static void __exit mn_exit(void)
{
	mn_netlink_exit();
	release_standing_hold();
	mn_gc_exit();
	mn_samplers_exit();
	mn_symbol_exit();
	mn_shadow_exit();
	mn_missed_exit();
}

module_init(mn_init);
module_exit(mn_exit);

MODULE_DESCRIPTION("Where memory lives, and which NUMA nodes allocate, free and access it");
MODULE_VERSION(MEMNODE_VERSION);
MODULE_LICENSE("GPL");
