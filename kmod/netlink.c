// SPDX-License-Identifier: GPL-2.0
/* The family: who may use it, and its requests. */

#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>

#include "dump.h"
#include "netlink.h"
#include "reply.h"

/* GENL_ADMIN_PERM would mean CAP_NET_ADMIN, and pre_doit skips dumps. */
int mn_netlink_permit(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	if (!netlink_capable(request, CAP_PERFMON) && !netlink_capable(request, CAP_SYS_ADMIN)) {
		NL_SET_ERR_MSG(extack,
			       "needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace");
		return -EPERM;
	}
	if (security_locked_down(LOCKDOWN_PERF)) {
		NL_SET_ERR_MSG(extack, "the kernel is locked down for confidentiality");
		return -EACCES;
	}
	return 0;
}

static int permit_and_lock(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	int err = mn_netlink_permit(request, extack);

	if (!err && mutex_lock_interruptible(&mn_lock)) {
		NL_SET_ERR_MSG(extack, "interrupted by a signal");
		return -EINTR;
	}
	return err;
}

/* The sender's hold, with mn_lock taken; or an error, without. */
struct mn_hold *mn_netlink_lock_hold(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	int err = mn_netlink_permit(request, extack);
	struct mn_hold *hold;

	if (err)
		return ERR_PTR(err);
	/* Not interruptible: after Ctrl-C a client still wants its report. */
	if (mutex_lock_killable(&mn_lock))
		return ERR_PTR(-EINTR);

	hold = mn_hold_of(NETLINK_CB(request).sk);
	if (hold)
		return hold;
	mutex_unlock(&mn_lock);
	NL_SET_ERR_MSG(extack, "this socket has no hold; take one first");
	return ERR_PTR(-ENOENT);
}

static int status_doit(struct sk_buff *skb, struct genl_info *info)
{
	int err = permit_and_lock(skb, info->extack);

	if (err)
		return err;
	err = mn_reply_status(info);
	mutex_unlock(&mn_lock);
	return err;
}

/* Copy the attributes of @type into @ids, which has room for the most that is allowed. */
static int parse_ids(const struct genl_info *info, enum memnode_attr type, u32 *ids)
{
	const struct nlattr *attr;
	int nr = 0, remaining;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, remaining) {
		if (nla_type(attr) != type)
			continue;
		if (nr == MEMNODE_MAX_SCOPE_IDS) {
			NL_SET_ERR_MSG_ATTR(info->extack, attr,
					    "a scope has at most 1024 ids; use a cgroup");
			return -E2BIG;
		}
		ids[nr++] = nla_get_u32(attr);
	}
	return nr;
}

static int parse_scope(const struct genl_info *info, struct mn_scope_request *scope, u32 *ids)
{
	const struct nlattr *pid = info->attrs[MEMNODE_A_PID], *tid = info->attrs[MEMNODE_A_TID];
	const struct nlattr *cgroup = info->attrs[MEMNODE_A_CGROUP_ID];
	const bool no_children = info->attrs[MEMNODE_A_NO_CHILDREN];
	int nr;

	if (!!pid + !!tid + !!cgroup > 1 || (no_children && !pid)) {
		GENL_SET_ERR_MSG(info, "give one of PID, TID and CGROUP_ID; NO_CHILDREN needs PID");
		return -EINVAL;
	}
	if (cgroup) {
		scope->kind = MN_SCOPE_CGROUP;
		scope->cgroup_id = nla_get_u64(cgroup);
	} else if (tid) {
		scope->kind = MN_SCOPE_THREADS;
	} else if (pid) {
		scope->kind = no_children ? MN_SCOPE_PROCESSES : MN_SCOPE_FAMILIES;
	}

	nr = parse_ids(info, tid ? MEMNODE_A_TID : MEMNODE_A_PID, ids);
	scope->ids = ids;
	scope->nr_ids = max(nr, 0);
	return min(nr, 0);
}

static int parse_hold(const struct genl_info *info, struct mn_hold_request *request, u32 *ids)
{
	const struct nlattr *trackers = info->attrs[MEMNODE_A_TRACKERS];
	const struct nlattr *keys = info->attrs[MEMNODE_A_KEYS];

	request->portid = info->snd_portid;
	request->trackers = trackers ? nla_get_u32(trackers) : 0;
	request->keys = keys ? nla_get_u32(keys) : 0;

	if (!request->trackers) {
		GENL_SET_ERR_MSG(info, "TRACKERS must name at least one tracker");
		return -EINVAL;
	}
	if ((request->trackers & ~MN_ALL_TRACKERS) || (request->keys & ~MN_ALL_KEYS)) {
		GENL_SET_ERR_MSG(info, "a tracker or key is unknown to this module; see STATUS_GET");
		return -EOPNOTSUPP;
	}
	/* The pids of tasks that have exited could not be translated. */
	if (task_active_pid_ns(current) != &init_pid_ns) {
		GENL_SET_ERR_MSG(info, "the caller is not in the initial pid namespace");
		return -EXDEV;
	}
	return parse_scope(info, &request->scope, ids);
}

static int hold_doit(struct sk_buff *skb, struct genl_info *info)
{
	static u32 ids[MEMNODE_MAX_SCOPE_IDS];	/* under mn_lock */
	struct mn_hold_request request = {};
	int err = permit_and_lock(skb, info->extack);

	if (err)
		return err;
	err = parse_hold(info, &request, ids);
	if (!err)
		err = mn_hold_take(NETLINK_CB(skb).sk, &request, info->extack);
	mutex_unlock(&mn_lock);

	if (err == -ENOMEM)
		GENL_SET_ERR_MSG(info, "no memory for the tables; free some, or lower rows or object_mb");
	else if (err == -EINTR)
		GENL_SET_ERR_MSG(info, "interrupted by a signal");
	return err;
}

static int release_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mn_hold *hold = mn_netlink_lock_hold(skb, info->extack);

	if (IS_ERR(hold))
		return PTR_ERR(hold);
	mn_hold_release(hold);
	mutex_unlock(&mn_lock);
	return 0;
}

static int window_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mn_hold *hold = mn_netlink_lock_hold(skb, info->extack);
	int err;

	if (IS_ERR(hold))
		return PTR_ERR(hold);
	err = mn_reply_window(info, hold);
	mutex_unlock(&mn_lock);
	return err;
}

static const struct nla_policy hold_policy[] = {
	[MEMNODE_A_TRACKERS]	= { .type = NLA_U32 },
	[MEMNODE_A_KEYS]	= { .type = NLA_U32 },
	[MEMNODE_A_PID]		= { .type = NLA_U32 },
	[MEMNODE_A_TID]		= { .type = NLA_U32 },
	[MEMNODE_A_NO_CHILDREN]	= { .type = NLA_FLAG },
	[MEMNODE_A_CGROUP_ID]	= { .type = NLA_U64 },
};

static const struct nla_policy rows_policy[] = {
	[MEMNODE_A_ALL_LIVE]	= { .type = NLA_FLAG },
};

static const struct nla_policy names_policy[] = {
	[MEMNODE_A_SINCE]	= { .type = NLA_U64 },
};

#define with_policy(array) .policy = array, .maxattr = ARRAY_SIZE(array) - 1
#define dump_op(command, array) \
	{ .cmd = command, .start = mn_dump_start, .dumpit = mn_dump, with_policy(array) }

static const struct genl_ops ops[] = {
	{ .cmd = MEMNODE_CMD_STATUS_GET, .doit = status_doit },
	{ .cmd = MEMNODE_CMD_HOLD, .doit = hold_doit, with_policy(hold_policy) },
	{ .cmd = MEMNODE_CMD_RELEASE, .doit = release_doit },
	{ .cmd = MEMNODE_CMD_WINDOW, .doit = window_doit },
	dump_op(MEMNODE_CMD_ROW_GET, rows_policy),
	dump_op(MEMNODE_CMD_ORIGIN_GET, names_policy),
	dump_op(MEMNODE_CMD_FRAME_GET, names_policy),
	dump_op(MEMNODE_CMD_OWNER_GET, names_policy),
	dump_op(MEMNODE_CMD_USER_SITE_GET, names_policy),
	dump_op(MEMNODE_CMD_CGROUP_GET, names_policy),
	dump_op(MEMNODE_CMD_CACHE_GET, names_policy),
};

struct genl_family mn_family __ro_after_init = {
	.name = MEMNODE_FAMILY_NAME,
	.version = MEMNODE_FAMILY_VERSION,
	.module = THIS_MODULE,
	.parallel_ops = true,	/* the first hold may take seconds */
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

static int socket_closed(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;

	if (event == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC &&
	    net_eq(socket->net, &init_net))
		mn_holds_release_closed(socket->portid);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = { .notifier_call = socket_closed };

int __init mn_netlink_init(void)
{
	int err = netlink_register_notifier(&socket_notifier);

	if (err)
		return err;
	err = genl_register_family(&mn_family);
	if (err)
		netlink_unregister_notifier(&socket_notifier);
	return err;
}

void mn_netlink_exit(void)
{
	genl_unregister_family(&mn_family);
	netlink_unregister_notifier(&socket_notifier);
}
