// SPDX-License-Identifier: GPL-2.0
/* The replies to STATUS_GET, SAMPLE and WINDOW, and the CROWDED notification. */

#include "access/sampler.h"
#include "alloc/tracker.h"
#include "lib/budget.h"
#include "lib/params.h"
#include "netlink/netlink.h"

static const u16 budget_attrs[MN_NR_BUDGETS] = {
	[MN_BUDGET_RECORDS]	= MEMNODE_A_RECORD_BYTES,
	[MN_BUDGET_OBJECTS]	= MEMNODE_A_OBJECT_BYTES,
	[MN_BUDGET_NODES]	= MEMNODE_A_NODE_BYTES,
	[MN_BUDGET_CPUS]	= MEMNODE_A_CPU_BYTES,
	[MN_BUDGET_ACCESS]	= MEMNODE_A_ACCESS_BYTES,
	[MN_BUDGET_OTHER]	= MEMNODE_A_OTHER_BYTES,
};

static struct nlattr *start_named(struct sk_buff *skb, enum memnode_attr type,
				  enum memnode_tracker tracker, const char *name)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || nla_put_u32(skb, MEMNODE_A_TRACKER, tracker) ||
	    nla_put_string(skb, MEMNODE_A_NAME, name))
		return NULL;
	return nest;
}

static int put_paths(struct sk_buff *skb, enum memnode_tracker tracker)
{
	unsigned int i;

	for (i = 0; i < mn_trackers[tracker]->nr_paths; i++) {
		const struct mn_path path = mn_tracker_path(tracker, i);
		struct nlattr *nest = start_named(skb, MEMNODE_A_PATH, tracker, path.name);

		if (!nest || nla_put_u32(skb, MEMNODE_A_COVERAGE, path.coverage) ||
		    nla_put_string(skb, MEMNODE_A_DETAIL, path.detail))
			return -EMSGSIZE;
		nla_nest_end(skb, nest);
	}
	return 0;
}

static int put_cause(struct sk_buff *skb, enum memnode_tracker tracker, const char *name, u64 count)
{
	struct nlattr *nest = start_named(skb, MEMNODE_A_MISSED, tracker, name);

	if (!nest || mn_put_u64(skb, MEMNODE_A_COUNT, count))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_missed(struct sk_buff *skb, const struct mn_hold *hold, enum memnode_tracker tracker)
{
	enum mn_cause cause;

	for (cause = 0; cause < MN_NR_CAUSES; cause++) {
		const char *name = mn_cause_name(tracker, cause);

		if (name && put_cause(skb, tracker, name, mn_hold_missed(hold, tracker, cause)))
			return -EMSGSIZE;
	}
	return 0;
}

static int put_missed_samples(struct sk_buff *skb, unsigned int index)
{
	enum mn_access_cause cause;

	for (cause = 0; cause < MN_NR_ACCESS_CAUSES; cause++) {
		const char *name = mn_sampler_cause_name(index, cause);

		if (name &&
		    put_cause(skb, MEMNODE_TRACKER_ACCESS, name, mn_sampler_missed(index, cause)))
			return -EMSGSIZE;
	}
	return 0;
}

static int put_sizes(struct sk_buff *skb)
{
	const u32 rows = mn_holds_count() ? mn_store_rows : READ_ONCE(mn_params.rows);
	const u32 scope_rows = mn_holds_count() ? mn_store_scope_rows :
						  READ_ONCE(mn_params.scope_rows);
	enum mn_budget budget;

	for (budget = 0; budget < MN_NR_BUDGETS; budget++)
		if (mn_put_u64(skb, budget_attrs[budget], mn_budget_bytes(budget)))
			return -EMSGSIZE;
	return nla_put_u32(skb, MEMNODE_A_TABLE_ROWS, rows) ?:
	       nla_put_u32(skb, MEMNODE_A_SCOPE_ROWS, scope_rows) ?:
	       nla_put_u32(skb, MEMNODE_A_ACCESS_ROWS, mn_sampler_default_rows());
}

/* For the whole system, since @hold started. */
static int put_ceiling(struct sk_buff *skb, const struct mn_hold *hold)
{
	u64 recorded = 0, passed_over = 0;
	enum memnode_tracker tracker;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++) {
		recorded += mn_ceiling_recorded(tracker) - hold->recorded_before[tracker];
		passed_over += mn_hold_missed(hold, tracker, MN_SAMPLED_OUT);
	}
	return nla_put_u32(skb, MEMNODE_A_OVERHEAD, hold->overhead) ?:
	       mn_put_u64(skb, MEMNODE_A_RECORDED, recorded) ?:
	       mn_put_u64(skb, MEMNODE_A_PASSED_OVER, passed_over);
}

static int put_standing_hold(struct sk_buff *skb, const struct mn_hold *hold)
{
	const struct mn_source *source = mn_samplers[mn_hold_index(hold)].source;
	struct nlattr *nest = nla_nest_start(skb, MEMNODE_A_STANDING_HOLD);

	if (!nest || nla_put_u32(skb, MEMNODE_A_TRACKERS, hold->trackers) ||
	    nla_put_u32(skb, MEMNODE_A_KEYS, hold->keys) ||
	    mn_put_u64(skb, MEMNODE_A_TIME, hold->started))
		return -EMSGSIZE;
	if (mn_hold_is_scoped(hold) && nla_put_flag(skb, MEMNODE_A_SCOPED))
		return -EMSGSIZE;
	if (hold->overhead && put_ceiling(skb, hold))
		return -EMSGSIZE;
	if (source && (nla_put_u32(skb, MEMNODE_A_SOURCE, source->request.kind) ||
		       nla_put_u32(skb, MEMNODE_A_FREQUENCY, source->request.frequency)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int fill_status(struct sk_buff *skb, const struct mn_hold *hold)
{
	enum memnode_tracker tracker;

	if (nla_put_string(skb, MEMNODE_A_VERSION, MEMNODE_VERSION) ||
	    nla_put_u32(skb, MEMNODE_A_TRACKERS, MN_ALL_TRACKERS) ||
	    nla_put_u32(skb, MEMNODE_A_KEYS, mn_all_keys()) ||
	    nla_put_u32(skb, MEMNODE_A_SOURCES, MN_ALL_SOURCES) ||
	    nla_put_u32(skb, MEMNODE_A_PAGE_SIZE, PAGE_SIZE) ||
	    nla_put_u32(skb, MEMNODE_A_HOLDS, mn_holds_count()) ||
	    nla_put_u32(skb, MEMNODE_A_MAX_HOLDS, MN_MAX_HOLDS) ||
	    nla_put_u32(skb, MEMNODE_A_OVERHEAD, MEMNODE_MAX_OVERHEAD) || put_sizes(skb))
		return -EMSGSIZE;
	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++)
		if (put_paths(skb, tracker))
			return -EMSGSIZE;
	return hold ? put_standing_hold(skb, hold) : 0;
}

static int fill_sample(struct sk_buff *skb, const struct mn_hold *hold)
{
	const struct mn_sampler *sampler = &mn_samplers[mn_hold_index(hold)];

	return nla_put_u32(skb, MEMNODE_A_FLAGS, mn_source_flags(sampler->source)) ?:
	       nla_put_u32(skb, MEMNODE_A_ACCESS_ROWS, sampler->nr_rows);
}

/* A list that would not fit ends in "...". */
static int put_cpus_left_out(struct sk_buff *skb, const struct mn_hold *hold)
{
	static struct cpumask cpus;
	static char list[512];

	lockdep_assert_held(&mn_lock);
	if (!mn_sampler_left_out(mn_hold_index(hold), &cpus))
		return 0;
	if (snprintf(list, sizeof(list), "%*pbl", cpumask_pr_args(&cpus)) >= sizeof(list))
		strscpy(&list[sizeof(list) - sizeof("...")], "...", sizeof("..."));
	return nla_put_string(skb, MEMNODE_A_CPUS, list);
}

static int fill_window(struct sk_buff *skb, const struct genl_info *info, struct mn_hold *hold)
{
	const u64 now = ktime_get_ns();
	enum memnode_tracker tracker;

	if (put_cpus_left_out(skb, hold))
		return -EMSGSIZE;
	mn_hold_window(hold, info->attrs[MEMNODE_A_ACCESS_ONLY]);

	if (mn_put_u64(skb, MEMNODE_A_TIME, now) ||
	    mn_put_u64(skb, MEMNODE_A_MARK, mn_holds_mark()) ||
	    (hold->overhead && put_ceiling(skb, hold)))
		return -EMSGSIZE;
	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++)
		if ((hold->trackers & BIT(tracker)) &&
		    (put_missed(skb, hold, tracker) || put_paths(skb, tracker)))
			return -EMSGSIZE;
	return put_missed_samples(skb, mn_hold_index(hold));
}

static int fill_reply(struct sk_buff *skb, const struct genl_info *info, struct mn_hold *hold)
{
	if (info->genlhdr->cmd == MEMNODE_CMD_STATUS_GET)
		return fill_status(skb, hold);
	if (info->genlhdr->cmd == MEMNODE_CMD_SAMPLE)
		return fill_sample(skb, hold);
	return fill_window(skb, info, hold);
}

/*
 * Answer STATUS_GET, for which @hold is the standing one or NULL, SAMPLE or WINDOW. The
 * message is allocated first, so that a lack of memory cannot cost a client a window.
 */
int mn_reply(struct genl_info *info, struct mn_hold *hold)
{
	struct sk_buff *skb = genlmsg_new(SZ_4K, GFP_KERNEL);
	void *header;

	lockdep_assert_held(&mn_lock);
	if (!skb) {
		GENL_SET_ERR_MSG(info, "no memory for the answer; free some, and try again");
		return -ENOMEM;
	}
	header = genlmsg_put_reply(skb, info, &mn_family, 0, info->genlhdr->cmd);
	if (!header || fill_reply(skb, info, hold)) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

/* Returns whether it was sent. */
bool mn_notify_crowded(const struct mn_hold *hold)
{
	struct sk_buff *skb = genlmsg_new(0, GFP_KERNEL | __GFP_NOWARN);
	void *header = skb ? genlmsg_put(skb, 0, 0, &mn_family, 0, MEMNODE_CMD_CROWDED) : NULL;

	lockdep_assert_held(&mn_lock);
	if (!header) {
		nlmsg_free(skb);
		return false;
	}
	genlmsg_end(skb, header);
	return !genlmsg_unicast(&init_net, skb, hold->portid);
}
