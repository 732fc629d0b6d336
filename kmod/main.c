// SPDX-License-Identifier: GPL-2.0
/* The module parameters that make a standing hold at load. */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/moduleparam.h>
#include <linux/security.h>

#include "access/sampler.h"
#include "alloc/page/shadow.h"
#include "alloc/slab/slab.h"
#include "compat.h"
#include "core/holds.h"
#include "core/missed.h"
#include "core/stack/stack.h"
#include "core/store.h"
#include "gc/gc.h"
#include "hold.h"
#include "netlink/netlink.h"

struct word {
	const char *name;
	u32 bits;
};

static const struct word trackers[] __initconst = {
	{ "pages", BIT(MEMNODE_TRACKER_PAGES) },
	{ "slab", BIT(MEMNODE_TRACKER_SLAB) },
	{}
};

/* As in memnodectl. The last three are always recorded. */
static const struct word keys[] __initconst = {
	{ "site", MEMNODE_KEY_SITE },
	{ "stack", MEMNODE_KEY_SITE | MEMNODE_KEY_STACK },
	{ "user_site", MEMNODE_KEY_USER_SITE },
	{ "process", MEMNODE_KEY_PROCESS },
	{ "thread", MEMNODE_KEY_THREAD },
	{ "cgroup", MEMNODE_KEY_CGROUP },
	{ "order", MEMNODE_KEY_ORDER },
	{ "gfp", MEMNODE_KEY_GFP },
	{ "migratetype", MEMNODE_KEY_MIGRATETYPE },
	{ "reason", MEMNODE_KEY_REASON },
	{ "free_site", MEMNODE_KEY_FREE_SITE },
	{ "free_stack", MEMNODE_KEY_FREE_SITE | MEMNODE_KEY_FREE_STACK },
	{ "free_process", MEMNODE_KEY_FREE_PROCESS },
	{ "move_cause", MEMNODE_KEY_MOVE_CAUSE },
	{ "cache" }, { "context" }, { "free_context" },
	{}
};

static char *track = "";
module_param(track, charp, 0444);
MODULE_PARM_DESC(track, "Track from load, as memnodectl start does: pages, slab or pages,slab");

static char *by = "site,process,cgroup";
module_param(by, charp, 0444);
MODULE_PARM_DESC(by, "The keys for track (default site,process,cgroup)");

static int __init parse_names(const char *parameter, const char *list, const struct word *words,
			u32 *bits)
{
	while (*list) {
		const int length = strchrnul(list, ',') - list;
		const struct word *word = words;

		while (word->name && (strncmp(word->name, list, length) || word->name[length]))
			word++;
		if (!word->name) {
			pr_err("%s: unknown name '%*pE'; see modinfo\n", parameter, length, list);
			return -EINVAL;
		}
		*bits |= word->bits;
		list += length + !!list[length];
	}
	return 0;
}

static int __init autostart_init(void)
{
	struct mn_hold_request request = { .keys = MEMNODE_KEY_REASON };
	int err = parse_names("track", track, trackers, &request.trackers) ?:
		  parse_names("by", by, keys, &request.keys);

	if (err || !request.trackers)
		return err;
	if (security_locked_down(LOCKDOWN_PERF)) {
		pr_err("track: the kernel is locked down for confidentiality\n");
		return -EACCES;
	}
	mutex_lock(&mn_lock);
	err = mn_hold_autostart(&request);
	mutex_unlock(&mn_lock);
	return err;
}

/* Loading, unloading and the module's parameters. */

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
	err = autostart_init();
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
