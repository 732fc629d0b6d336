// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading, and the parameters that start a standing hold at load. */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/moduleparam.h>
#include <linux/security.h>

#include "access/sampler.h"
#include "alloc/page/shadow.h"
#include "alloc/slab/slab.h"
#include "compat.h"
#include "core/stack/stack.h"
#include "gc/gc.h"
#include "hold.h"
#include "netlink/netlink.h"

static const struct mn_named_bits trackers[] __initconst = {
	{ "pages", BIT(MEMNODE_TRACKER_PAGES) },
	{ "slab", BIT(MEMNODE_TRACKER_SLAB) },
};

static char *track = "";
module_param(track, charp, 0444);
MODULE_PARM_DESC(track, "Track from load, as memnodectl start does: pages, slab or pages,slab");

static char *by = "site,process,cgroup";
module_param(by, charp, 0444);
MODULE_PARM_DESC(by, "The keys for track (default site,process,cgroup)");

static unsigned int overhead = 1;
module_param(overhead, uint, 0444);
MODULE_PARM_DESC(overhead, "The ceiling on cost for track, in percent; 0 for none (default 1)");

/* Add to @bits those of each name in the comma-separated @list. */
static int __init parse_names(const char *parameter, const char *list,
			      const struct mn_named_bits *words, size_t nr_words, u32 *bits)
{
	while (*list) {
		const int length = strchrnul(list, ',') - list;
		size_t i;

		for (i = 0; i < nr_words; i++)
			if (!strncmp(words[i].name, list, length) && !words[i].name[length])
				break;
		if (i == nr_words) {
			pr_err("%s: unknown name '%*pE'; see modinfo\n", parameter, length, list);
			return -EINVAL;
		}
		*bits |= words[i].bits;
		list += length + !!list[length];
	}
	return 0;
}

static int __init autostart_init(void)
{
	struct mn_hold_request request = { .keys = MEMNODE_KEY_REASON };
	struct mn_named_bits keys[MN_NR_TASK_KEYS + ARRAY_SIZE(mn_alloc_keys)];
	unsigned int i;
	int err;

	for (i = 0; i < MN_NR_TASK_KEYS; i++)
		keys[i] = (struct mn_named_bits) { mn_task_keys[i].name, mn_task_keys[i].key };
	memcpy(&keys[i], mn_alloc_keys, sizeof(mn_alloc_keys));

	err = parse_names("track", track, trackers, ARRAY_SIZE(trackers), &request.trackers) ?:
	      parse_names("by", by, keys, ARRAY_SIZE(keys), &request.keys);
	if (err || !request.trackers)
		return err;
	if (overhead > 100) {
		pr_err("overhead: give a percentage from 1 to 100, or 0 for no ceiling\n");
		return -ERANGE;
	}
	request.overhead = overhead * (MEMNODE_MAX_OVERHEAD / 100);
	if (security_locked_down(LOCKDOWN_PERF)) {
		pr_err("track: the kernel is locked down for confidentiality\n");
		return -EACCES;
	}
	mutex_lock(&mn_setup_lock);
	mutex_lock(&mn_lock);
	err = mn_hold_autostart(&request);
	mutex_unlock(&mn_lock);
	mutex_unlock(&mn_setup_lock);
	return err;
}

static void release_standing_hold(void)
{
	mutex_lock(&mn_setup_lock);
	mutex_lock(&mn_lock);
	if (mn_hold_standing())
		mn_hold_release(mn_hold_standing());
	mutex_unlock(&mn_lock);
	mutex_unlock(&mn_setup_lock);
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
		goto exit_gc;
	err = mn_netlink_init();
	if (err)
		goto exit_autostart;
	return 0;

exit_autostart:
	release_standing_hold();
exit_gc:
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

/* Only the standing hold can be left, since the others pin the module. */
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
