/* SPDX-License-Identifier: GPL-2.0 */
/* A source of samples: perf counters on every CPU, shared by the holds that want the same. */
#ifndef MN_SAMPLER_H
#define MN_SAMPLER_H

#include <linux/cpumask.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include "access/keys.h"
#include "lib/table.h"

#define MN_ALL_SOURCES \
	(IS_ENABLED(CONFIG_PERF_EVENTS) * \
	 (BIT(MEMNODE_SOURCE_HARDWARE) | BIT(MEMNODE_SOURCE_FAULTS) | \
	  IS_ENABLED(CONFIG_X86_64) * BIT(MEMNODE_SOURCE_TIMER)))

struct mn_event_request {
	u64 config;
	u64 config1;
	u32 type;
	u8 precise_ip;
	u8 op;		/* enum memnode_op, for samples that do not say */
	bool exclude_guest;
	struct cpumask cpus;
};

/* Requests are compared as bytes, so start from zeroed memory. */
struct mn_source_request {
	enum memnode_source kind;
	u32 frequency;
	u32 nr_events;
	struct mn_event_request events[MEMNODE_MAX_EVENTS];
};

/* The context of a counter's overflow handler. */
struct mn_source_event {
	const struct mn_source *source;
	const struct mn_event_request *request;
	bool no_data_src;
};

struct mn_source_cpu {
	struct perf_event *counters[MEMNODE_MAX_EVENTS];
	unsigned int online_count;	/* how often the CPU had come online when they were made */
};

struct mn_source {
	unsigned long holds;	/* that get its samples; read with interrupts off */
	unsigned int users;
	u64 lost;		/* times that a counter was found not to work */
	struct list_head link;
	struct mn_source_cpu __percpu *cpus;
	struct mn_source_event events[MEMNODE_MAX_EVENTS];
	struct mn_source_request request;
};

/* These need mn_lock. */
struct mn_source *mn_source_get(const struct mn_source_request *request,
				struct netlink_ext_ack *extack);
void mn_source_put(struct mn_source *source);
void mn_source_repair(struct mn_source *source);
u32 mn_source_flags(const struct mn_source *source);

void mn_source_cpu_online(unsigned int cpu);
void mn_source_overflow(struct perf_event *counter, struct perf_sample_data *data,
			struct pt_regs *regs);

/*
 * One CPU's access rows between two drains. It has a single writer, and is read
 * only once that has moved on to another.
 *
 * A new row takes the place of the least frequent in its set and inherits that
 * one's rank, as in the Space-Saving algorithm: a row with more than an eighth
 * of its set's samples cannot be pushed out, however late it came. What a row
 * had counted when it was pushed out stays in the totals, by home.
 */

#define MN_TOPK_WAYS 8

struct mn_access_row {
	struct mn_access_key key;
	u64 count;	/* 0 in an empty row */
	u64 rank;
	u64 latency;
	u64 period;
	u64 first_time;
	u64 last_time;	/* 0 unless the hold tells cache lines apart */
};

struct mn_topk {
	u32 nr_rows;
	bool used;
	u64 *overflow;	/* by home; the last is for samples that have none */
	struct mn_access_row rows[];
};

struct mn_access_row *mn_topk_count(struct mn_topk *topk, const struct mn_access_key *key,
				   u64 *evicted);
void mn_topk_overflow(struct mn_topk *topk, u16 home, u64 count);

/* A hold's share of access sampling: its source, its rows and its missed counters. */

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
