/* SPDX-License-Identifier: GPL-2.0 */
/* A source of samples: perf counters on every CPU, shared by the holds that want the same. */
#ifndef MN_SOURCE_H
#define MN_SOURCE_H

#include <linux/cpumask.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>

#include "../uapi/memnode.h"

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

#endif
