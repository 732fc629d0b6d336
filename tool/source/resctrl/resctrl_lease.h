/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one run has taken from resctrl: its groups, and the tasks that it took
 * out of others' groups. All of it can be given back without the run's help.
 */
#ifndef MEMNODE_SOURCE_RESCTRL_RESCTRL_LEASE_H
#define MEMNODE_SOURCE_RESCTRL_RESCTRL_LEASE_H

#include "source/resctrl/resctrl.h"

struct lease {
	char *name; /* "memnode-PID-START"; its groups add "-NUMBER" */
	uint64_t nr_groups; /* ever named */
	struct hash_table loans;
	pid_t guardian;
	int lifeline; /* the guardian acts when this closes */
};

/* First ends the leases of runs that have died. */
int lease_begin(struct lease *lease, struct error *error);

/* Puts all tasks back, and removes all groups. */
void lease_end(struct lease *lease);

/* Returns a new string: a directory for another group under @control. */
char *lease_name_group(struct lease *lease, const char *control);

/* Whether a group is of any run's lease. */
bool is_leased(const char *group);

/* Call it before a task is taken from @home. Returns 0 or an errno value. */
int lease_borrow(struct lease *lease, pid_t tid, const char *home);

/* Moves a task out of @group, to where it would be without this run. */
void lease_return(const struct lease *lease, pid_t tid, const char *group);

/* Does so for all of its tasks, and removes it. */
void lease_remove_group(const struct lease *lease, const char *group);

#endif
