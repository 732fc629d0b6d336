// SPDX-License-Identifier: GPL-2.0

#include <linux/pid_namespace.h>

#include "request.h"

const struct nla_policy mn_hold_policy[MEMNODE_A_NOTIFY + 1] = {
	[MEMNODE_A_TRACKERS]	= { .type = NLA_U32 },
	[MEMNODE_A_KEYS]	= { .type = NLA_U32 },
	[MEMNODE_A_PID]		= { .type = NLA_U32 },
	[MEMNODE_A_TID]		= { .type = NLA_U32 },
	[MEMNODE_A_NO_CHILDREN]	= { .type = NLA_FLAG },
	[MEMNODE_A_CGROUP_ID]	= { .type = NLA_U64 },
	[MEMNODE_A_NOTIFY]	= { .type = NLA_FLAG },
};

static const struct nla_policy event_policy[MEMNODE_A_OP + 1] = {
	[MEMNODE_A_PMU_TYPE]	= NLA_POLICY_MIN(NLA_U32, PERF_TYPE_RAW),
	[MEMNODE_A_CONFIG]	= { .type = NLA_U64 },
	[MEMNODE_A_CONFIG1]	= { .type = NLA_U64 },
	[MEMNODE_A_PRECISE_IP]	= NLA_POLICY_MAX(NLA_U32, 3),
	[MEMNODE_A_EXCLUDE_GUEST] = { .type = NLA_FLAG },
	[MEMNODE_A_CPUS]	= { .type = NLA_NUL_STRING },
	[MEMNODE_A_OP]		= NLA_POLICY_MAX(NLA_U32, MEMNODE_OP_LOAD | MEMNODE_OP_STORE),
};

const struct nla_policy mn_sample_policy[MEMNODE_A_EVENT + 1] = {
	[MEMNODE_A_SOURCE]	= { .type = NLA_U32 },
	[MEMNODE_A_FREQUENCY]	= { .type = NLA_U32 },
	[MEMNODE_A_EVENT]	= NLA_POLICY_NESTED(event_policy),
};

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

/* The pids of tasks that have exited could not be translated. */
int mn_check_pid_namespace(struct netlink_ext_ack *extack)
{
	if (task_active_pid_ns(current) == &init_pid_ns)
		return 0;
	NL_SET_ERR_MSG(extack, "the caller is not in the initial pid namespace");
	return -EXDEV;
}

int mn_parse_hold(const struct genl_info *info, struct mn_hold_request *request, u32 *ids)
{
	const struct nlattr *trackers = info->attrs[MEMNODE_A_TRACKERS];
	const struct nlattr *keys = info->attrs[MEMNODE_A_KEYS];

	request->portid = info->snd_portid;
	request->notify = info->attrs[MEMNODE_A_NOTIFY];
	request->trackers = trackers ? nla_get_u32(trackers) : 0;
	request->keys = keys ? nla_get_u32(keys) : 0;

	if (!request->trackers) {
		GENL_SET_ERR_MSG(info, "TRACKERS must name at least one tracker");
		return -EINVAL;
	}
	if ((request->trackers & ~MN_ALL_TRACKERS) || (request->keys & ~MN_ALL_KEYS)) {
		GENL_SET_ERR_MSG(info, "a tracker or key is unknown here; see STATUS_GET");
		return -EOPNOTSUPP;
	}
	return mn_check_pid_namespace(info->extack) ?: parse_scope(info, &request->scope, ids);
}

static void parse_event_attr(const struct nlattr *attr, struct mn_event_request *event)
{
	switch (nla_type(attr)) {
	case MEMNODE_A_PMU_TYPE:
		event->type = nla_get_u32(attr);
		break;
	case MEMNODE_A_CONFIG:
		event->config = nla_get_u64(attr);
		break;
	case MEMNODE_A_CONFIG1:
		event->config1 = nla_get_u64(attr);
		break;
	case MEMNODE_A_PRECISE_IP:
		event->precise_ip = nla_get_u32(attr);
		break;
	case MEMNODE_A_EXCLUDE_GUEST:
		event->exclude_guest = true;
		break;
	case MEMNODE_A_OP:
		event->op = nla_get_u32(attr);
		break;
	}
}

static int parse_event(const struct nlattr *nest, struct mn_event_request *event,
		       struct netlink_ext_ack *extack)
{
	const struct nlattr *cpus = nla_find_nested(nest, MEMNODE_A_CPUS);
	const struct nlattr *attr;
	int remaining;

	nla_for_each_nested(attr, nest, remaining)
		parse_event_attr(attr, event);
	if (!event->type || event->type == PERF_TYPE_BREAKPOINT) {
		NL_SET_ERR_MSG_ATTR(extack, nest, "an EVENT needs the PMU_TYPE of a hardware PMU");
		return -EINVAL;
	}

	cpumask_copy(&event->cpus, cpu_possible_mask);
	if (cpus && (cpulist_parse(nla_data(cpus), &event->cpus) || cpumask_empty(&event->cpus))) {
		NL_SET_ERR_MSG_ATTR(extack, cpus, "CPUS must be a list of CPUs, such as 0-7,16");
		return -EINVAL;
	}
	return 0;
}

static int parse_events(const struct genl_info *info, struct mn_source_request *request)
{
	const struct nlattr *attr;
	int remaining, err;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, remaining) {
		if (nla_type(attr) != MEMNODE_A_EVENT)
			continue;
		if (request->nr_events == MEMNODE_MAX_EVENTS) {
			NL_SET_ERR_MSG_ATTR(info->extack, attr, "a source has at most 8 events");
			return -E2BIG;
		}
		err = parse_event(attr, &request->events[request->nr_events++], info->extack);
		if (err)
			return err;
	}
	return 0;
}

static void add_software_event(struct mn_source_request *request, enum perf_sw_ids id)
{
	struct mn_event_request *event = &request->events[request->nr_events++];

	event->type = PERF_TYPE_SOFTWARE;
	event->config = id;
	cpumask_copy(&event->cpus, cpu_possible_mask);
}

static int parse_source(const struct genl_info *info, struct mn_source_request *request)
{
	const struct nlattr *source = info->attrs[MEMNODE_A_SOURCE];
	const u32 kind = source ? nla_get_u32(source) : 0;
	const bool is_hardware = kind == MEMNODE_SOURCE_HARDWARE;

	if (source && (kind >= 32 || !(MN_ALL_SOURCES & BIT(kind)))) {
		GENL_SET_ERR_MSG(info, "this module has no such source on this machine");
		return -EOPNOTSUPP;
	}
	if (!source || is_hardware == !info->attrs[MEMNODE_A_EVENT]) {
		GENL_SET_ERR_MSG(info, "give SOURCE, and EVENT if and only if that is hardware");
		return -EINVAL;
	}
	request->kind = kind;
	return 0;
}

int mn_parse_sample(const struct genl_info *info, struct mn_source_request *request)
{
	const struct nlattr *frequency = info->attrs[MEMNODE_A_FREQUENCY];
	int err = parse_source(info, request);

	if (err)
		return err;
	/* These two fire once the page is there; the event for all faults fires before. */
	if (request->kind == MEMNODE_SOURCE_FAULTS) {
		add_software_event(request, PERF_COUNT_SW_PAGE_FAULTS_MIN);
		add_software_event(request, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
		return 0;
	}

	/* perf does not limit the rate of a kernel counter. */
	request->frequency = frequency ? nla_get_u32(frequency) : 0;
	if (!request->frequency || request->frequency > MEMNODE_MAX_FREQUENCY) {
		GENL_SET_ERR_MSG(info, "FREQUENCY must be from 1 to 20000");
		return -ERANGE;
	}
	if (request->kind == MEMNODE_SOURCE_TIMER)
		add_software_event(request, PERF_COUNT_SW_CPU_CLOCK);
	return parse_events(info, request);
}
