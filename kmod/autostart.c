// SPDX-License-Identifier: GPL-2.0
/* The module parameters that make a standing hold at load. */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/moduleparam.h>
#include <linux/security.h>

#include "autostart.h"
#include "hold.h"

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

int __init mn_autostart_init(void)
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
