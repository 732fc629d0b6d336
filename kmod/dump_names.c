// SPDX-License-Identifier: GPL-2.0
/* The messages for all that rows refer to. */

#include <linux/ktime.h>

#include "dump.h"
#include "gone.h"
#include "symbol.h"

static int put_id(const struct mn_dump *dump, const void *entry)
{
	return mn_put_u64(dump->skb, MEMNODE_A_ID, ((const struct mn_entry *)entry)->id);
}

/* Flag values differ between kernels, so only the kernel can name them. */
static int put_gfp(struct sk_buff *skb, gfp_t gfp)
{
	char names[320];

	snprintf(names, sizeof(names), "%pGg", &gfp);
	return nla_put_string(skb, MEMNODE_A_GFP, names[0] ? names : "none");
}

static const char *migratetype_name(int migratetype)
{
	switch (migratetype) {
	case MIGRATE_UNMOVABLE:
		return "unmovable";
	case MIGRATE_MOVABLE:
		return "movable";
	case MIGRATE_RECLAIMABLE:
		return "reclaimable";
	default:
		return "other";
	}
}

static int put_request(const struct mn_dump *dump, const struct mn_origin_key *key)
{
	const u32 keys = dump->hold->keys;
	struct sk_buff *skb = dump->skb;

	if ((keys & MEMNODE_KEY_GFP) && (key->flags & MN_ORIGIN_F_HAS_GFP) &&
	    put_gfp(skb, key->gfp))
		return -EMSGSIZE;
	if ((keys & MEMNODE_KEY_ORDER) && (key->flags & MN_ORIGIN_F_HAS_ORDER) &&
	    nla_put_u32(skb, MEMNODE_A_ORDER, key->order))
		return -EMSGSIZE;
	if (!(keys & MEMNODE_KEY_MIGRATETYPE) || !(key->flags & MN_ORIGIN_F_HAS_MIGRATETYPE))
		return 0;
	return nla_put_string(skb, MEMNODE_A_MIGRATETYPE, migratetype_name(key->migratetype));
}

int mn_put_origin(const struct mn_dump *dump, void *entry)
{
	const struct mn_origin_key *key = &((const struct mn_origin *)entry)->key;
	struct sk_buff *skb = dump->skb;

	if (key->flags & MN_ORIGIN_F_OVERFLOW)
		return MN_DUMP_SKIP;
	if (key->reason && nla_put_u32(skb, MEMNODE_A_REASON, key->reason))
		return -EMSGSIZE;
	return put_id(dump, entry) ?:
	       nla_put_u32(skb, MEMNODE_A_FLAGS, key->flags & ~MN_ORIGIN_F_PRIVATE) ?:
	       nla_put_u32(skb, MEMNODE_A_CONTEXT, key->context) ?:
	       mn_put_ref(skb, MEMNODE_A_FRAME, MN_FRAMES, key->stack) ?:
	       mn_put_ref(skb, MEMNODE_A_OWNER, MN_OWNERS, key->owner) ?:
	       mn_put_ref(skb, MEMNODE_A_USER_SITE, MN_USER_SITES, key->user_site) ?:
	       mn_put_ref(skb, MEMNODE_A_CACHE, MN_CACHES, key->cache) ?:
	       put_request(dump, key);
}

int mn_put_frame(const struct mn_dump *dump, void *entry)
{
	static struct mn_symbol symbol;	/* under mn_lock */
	const struct mn_frame *frame = entry;
	struct sk_buff *skb = dump->skb;

	mn_symbol_of_frame(frame, &symbol);
	return put_id(dump, entry) ?:
	       mn_put_symbol(skb, &symbol) ?:
	       nla_put_u32(skb, MEMNODE_A_FLAGS, symbol.flags) ?:
	       mn_put_ref(skb, MEMNODE_A_PARENT, MN_FRAMES, frame->key.caller);
}

int mn_put_owner(const struct mn_dump *dump, void *entry)
{
	const struct mn_owner_key *key = &((const struct mn_owner *)entry)->key;
	struct sk_buff *skb = dump->skb;

	if ((key->keys & MEMNODE_KEY_PROCESS) && nla_put_string(skb, MEMNODE_A_NAME, key->comm))
		return -EMSGSIZE;
	if ((key->keys & MEMNODE_KEY_PROCESS) && !(key->flags & MEMNODE_OWNER_F_EXITED) &&
	    (nla_put_u32(skb, MEMNODE_A_PID, key->pid) ||
	     mn_put_u64(skb, MEMNODE_A_TIME, key->start_time)))
		return -EMSGSIZE;
	if ((key->keys & MEMNODE_KEY_THREAD) && nla_put_u32(skb, MEMNODE_A_TID, key->tid))
		return -EMSGSIZE;
	return put_id(dump, entry) ?:
	       nla_put_u32(skb, MEMNODE_A_FLAGS, key->flags) ?:
	       mn_put_ref(skb, MEMNODE_A_CGROUP, MN_CGROUPS, key->cgroup);
}

static int put_user_code(struct sk_buff *skb, u64 address, u32 stamp)
{
	if (stamp && nla_put_u32(skb, MEMNODE_A_STAMP, stamp))
		return -EMSGSIZE;
	return mn_put_u64(skb, MEMNODE_A_ADDRESS, address);
}

static int put_caller(struct sk_buff *skb, const struct mn_user_site_key *key, unsigned int i)
{
	struct nlattr *nest = nla_nest_start(skb, MEMNODE_A_CALLER);

	if (!nest || put_user_code(skb, key->callers[i], key->caller_stamps[i]) ||
	    nla_put_u32(skb, MEMNODE_A_OFFSET, key->caller_words[i] * sizeof(long)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int mn_put_user_site(const struct mn_dump *dump, void *entry)
{
	const struct mn_user_site_body *site = &((const struct mn_user_site *)entry)->body;
	const u64 now = ktime_get_mono_fast_ns();
	struct sk_buff *skb = dump->skb;
	unsigned int i;

	for (i = 0; i < MEMNODE_MAX_CALLERS && site->key.callers[i]; i++)
		if (put_caller(skb, &site->key, i))
			return -EMSGSIZE;
	if (!mn_program_is_dead(site->key.pid, site->key.program) &&
	    mn_put_u64(skb, MEMNODE_A_LAST_TIME, now))
		return -EMSGSIZE;
	return put_id(dump, entry) ?:
	       nla_put_u32(skb, MEMNODE_A_PID, site->key.pid) ?:
	       mn_put_u64(skb, MEMNODE_A_TIME, site->first_seen) ?:
	       put_user_code(skb, site->key.ip, site->key.stamp);
}

int mn_put_cgroup(const struct mn_dump *dump, void *entry)
{
	const struct mn_cgroup_body *cgroup = &((const struct mn_cgroup *)entry)->body;

	return put_id(dump, entry) ?:
	       mn_put_u64(dump->skb, MEMNODE_A_CGROUP_ID, cgroup->cgroup_id) ?:
	       nla_put_string(dump->skb, MEMNODE_A_NAME, cgroup->name) ?:
	       mn_put_ref(dump->skb, MEMNODE_A_PARENT, MN_CGROUPS, cgroup->parent);
}

int mn_put_cache(const struct mn_dump *dump, void *entry)
{
	const struct mn_cache *cache = entry;

	return put_id(dump, entry) ?: nla_put_string(dump->skb, MEMNODE_A_NAME, cache->key.name);
}
