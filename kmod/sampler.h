/* SPDX-License-Identifier: GPL-2.0 */
/* A hold's share of access sampling: its source, its rows and its missed counters. */
#ifndef MN_SAMPLER_H
#define MN_SAMPLER_H

#include "hot.h"
#include "source.h"
#include "table.h"

#define MN_MAX_ACCESS_ROWS 262144U

/* uapi/memnode.h explains each. */
enum mn_access_cause {
	MN_ACCESS_IDLE,
	MN_ACCESS_NOT_MEMORY,
	MN_ACCESS_UNDECODED,
	MN_ACCESS_ADDRESS_LOST,
	MN_ACCESS_NO_ADDRESS,
	MN_ACCESS_UNMAPPED,
	MN_ACCESS_NOT_RAM,
	MN_ACCESS_GUEST,
	MN_ACCESS_TABLE_FULL,
	MN_ACCESS_NO_STATE,
	MN_ACCESS_THROTTLED,
	MN_ACCESS_COUNTER_LOST,
	MN_NR_ACCESS_CAUSES
};

/* Samples go to one set of rows while the client reads the other. */
struct mn_sampler_cpu {
	struct mn_topk *rows[2];
	bool busy;
	u64 missed[MN_NR_ACCESS_CAUSES];
};

struct mn_sampler {
	struct mn_source *source;	/* NULL if the hold has none */
	struct mn_sampler_cpu __percpu *cpus;
	u32 nr_rows;
	unsigned int open;		/* which rows samples go to */
	u64 lost_before;		/* the source's count when samples first came */
};

/* By the hold's slot. */
extern struct mn_sampler mn_samplers[MN_MAX_HOLDS];

int mn_samplers_init(void);
void mn_samplers_exit(void);
u32 mn_sampler_default_rows(void);

/* These need mn_lock. */
int mn_sampler_open(unsigned int hold, const struct mn_source_request *request,
		    struct netlink_ext_ack *extack);
void mn_sampler_close(unsigned int hold);
void mn_sampler_swap(unsigned int hold);
const struct mn_topk *mn_sampler_rows(unsigned int hold, unsigned int cpu, bool open);
u64 mn_sampler_missed(unsigned int hold, enum mn_access_cause cause);
const char *mn_sampler_cause_name(unsigned int hold, enum mn_access_cause cause);

/* For a sample handler; NULL if this CPU has none yet. */
static inline struct mn_topk *mn_sampler_open_rows(const struct mn_sampler *sampler,
						  const struct mn_sampler_cpu *cpu)
{
	/* Both pair with releases in sampler.c, which follow the rows' clearing. */
	return smp_load_acquire(&cpu->rows[smp_load_acquire(&sampler->open)]);
}

#endif
