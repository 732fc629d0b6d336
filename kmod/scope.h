/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks a hold is about. Scopes go by their hold's slot, and need mn_lock. */
#ifndef MN_SCOPE_H
#define MN_SCOPE_H

#include <linux/netlink.h>
#include <linux/types.h>

enum mn_scope_kind {
	MN_SCOPE_SYSTEM,
	MN_SCOPE_FAMILIES,	/* processes and their descendants */
	MN_SCOPE_PROCESSES,
	MN_SCOPE_THREADS,
	MN_SCOPE_CGROUP,
};

struct mn_scope_request {
	enum mn_scope_kind kind;
	const u32 *ids;
	unsigned int nr_ids;
	u64 cgroup_id;
};

int mn_scope_open(unsigned int hold, const struct mn_scope_request *request,
		  struct netlink_ext_ack *extack);
void mn_scope_close(unsigned int hold);
enum mn_scope_kind mn_scope_kind(unsigned int hold);

/* This one runs in a lane instead. */
u16 mn_scopes_of(struct task_struct *task, unsigned long holds);

#endif
