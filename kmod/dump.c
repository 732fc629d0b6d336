// SPDX-License-Identifier: GPL-2.0
/* mn_lock is held for one buffer at a time, so a slow reader stalls nobody. */

#include "dump.h"
#include "reclaim.h"

static const struct pass {
	enum memnode_cmd command;
	enum mn_table_type table;
	int (*put)(const struct mn_dump *dump, void *entry);
} passes[] = {
	{ MEMNODE_CMD_ROW_GET,		MN_OUTCOMES,	mn_put_outcome_row },
	{ MEMNODE_CMD_ROW_GET,		MN_COHORTS,	mn_put_live_row },
	{ MEMNODE_CMD_ROW_GET,		MN_ORIGINS,	mn_put_alloc_row },
	{ MEMNODE_CMD_ORIGIN_GET,	MN_ORIGINS,	mn_put_origin },
	{ MEMNODE_CMD_FRAME_GET,	MN_FRAMES,	mn_put_frame },
	{ MEMNODE_CMD_OWNER_GET,	MN_OWNERS,	mn_put_owner },
	{ MEMNODE_CMD_USER_SITE_GET,	MN_USER_SITES,	mn_put_user_site },
	{ MEMNODE_CMD_CGROUP_GET,	MN_CGROUPS,	mn_put_cgroup },
	{ MEMNODE_CMD_CACHE_GET,	MN_CACHES,	mn_put_cache },
};

struct cursor {
	u32 pass;
	u32 node;
	u32 done;	/* entries of this table that have been dealt with */
};

static_assert(sizeof(struct cursor) <= sizeof_field(struct netlink_callback, ctx));

/* The id of the entry at @ref, unless that is none. */
int mn_put_ref(struct sk_buff *skb, enum memnode_attr attr, enum mn_table_type type, u32 ref)
{
	return ref ? mn_put_u64(skb, attr, ((struct mn_entry *)mn_deref(type, ref))->id) : 0;
}

int mn_put_symbol(struct sk_buff *skb, const struct mn_symbol *symbol)
{
	if (symbol->name && (nla_put_string(skb, MEMNODE_A_NAME, symbol->name) ||
			     nla_put_u32(skb, MEMNODE_A_OFFSET, symbol->offset)))
		return -EMSGSIZE;
	return symbol->module ? nla_put_string(skb, MEMNODE_A_MODULE, symbol->module) : 0;
}

int mn_put_file_id(struct sk_buff *skb, const struct mn_file_id *file)
{
	const u64 device = (u64)MAJOR(file->device) << 32 | MINOR(file->device);

	return mn_put_u64(skb, MEMNODE_A_DEVICE, device) ?:
	       mn_put_u64(skb, MEMNODE_A_INODE, file->inode) ?:
	       nla_put_u32(skb, MEMNODE_A_GENERATION, file->generation);
}

static enum memnode_cmd command_of(const struct netlink_callback *cb)
{
	return ((const struct genlmsghdr *)nlmsg_data(cb->nlh))->cmd;
}

/* Start a message of a dump; NULL if the buffer is full. */
void *mn_dump_begin(struct sk_buff *skb, struct netlink_callback *cb)
{
	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &mn_family,
			   NLM_F_MULTI, command_of(cb));
}

/* Finish or withdraw it, by the @result of filling it in. */
int mn_dump_end(struct sk_buff *skb, struct netlink_callback *cb, void *header, int result)
{
	if (result) {
		genlmsg_cancel(skb, header);
		return result == MN_DUMP_SKIP ? 0 : -EMSGSIZE;
	}
	genl_dump_check_consistent(cb, header);
	genlmsg_end(skb, header);
	return 0;
}

static int dump_entry(const struct mn_dump *dump, struct netlink_callback *cb,
		      const struct pass *pass, void *entry)
{
	void *header = mn_dump_begin(dump->skb, cb);

	return header ? mn_dump_end(dump->skb, cb, header, pass->put(dump, entry)) : -EMSGSIZE;
}

static int dump_table(const struct mn_dump *dump, struct netlink_callback *cb,
		      const struct pass *pass)
{
	const struct mn_table *table = &dump->store->tables[pass->table];
	struct cursor *cursor = (struct cursor *)cb->ctx;

	for (; cursor->done < mn_table_top(table); cursor->done++) {
		struct mn_entry *entry = mn_table_peek(table, cursor->done + 1);

		if (entry && entry->id >= dump->since && dump_entry(dump, cb, pass, entry))
			return -EMSGSIZE;
		cond_resched();
	}
	cursor->done = 0;
	return 0;
}

static int dump_pass(struct mn_dump *dump, struct netlink_callback *cb, const struct pass *pass)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;

	if (dump->hold_live && pass->table != MN_COHORTS)
		return 0;
	while ((dump->store = mn_store_from(cursor->node))) {
		cursor->node = dump->store->node;
		if (dump_table(dump, cb, pass))
			return -EMSGSIZE;
		cursor->node++;
	}
	cursor->node = 0;
	return 0;
}

/* The policy has passed the attributes. How to reach them parsed varies by kernel. */
int mn_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct nlattr *since = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, MEMNODE_A_SINCE);
	struct cursor *cursor = (struct cursor *)cb->ctx;
	struct mn_hold *hold = mn_netlink_lock_hold(cb->skb, cb->nlh, cb->extack);
	const bool of_rows = command_of(cb) == MEMNODE_CMD_ROW_GET;
	struct mn_dump dump = {
		.skb = skb,
		.hold = hold,
		.since = since ? nla_get_u64(since) : 0,
		.all_live = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, MEMNODE_A_ALL_LIVE),
		.hold_live = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, MEMNODE_A_HOLD_LIVE),
	};

	if (IS_ERR(hold))
		return PTR_ERR(hold);
	if (of_rows)
		cb->seq = mn_store_dump_seq();

	for (; cursor->pass < ARRAY_SIZE(passes); cursor->pass++)
		if (passes[cursor->pass].command == command_of(cb) &&
		    dump_pass(&dump, cb, &passes[cursor->pass]))
			break;

	hold->read_at = jiffies;
	if (of_rows) {
		hold->unconfirmed = true;
		hold->unread_id = mn_table_next_id();
	}
	mutex_unlock(&mn_lock);

	if (cursor->pass == ARRAY_SIZE(passes))
		return 0;
	return skb->len ?: -EMSGSIZE;
}
