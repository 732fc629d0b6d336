/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds a made-up machine's placement. Adding a process or a region moves the
 * others, so reach them by PROCESS() and REGION().
 */
#ifndef UNIT_TOOL_PLACEMENTS_H
#define UNIT_TOOL_PLACEMENTS_H

#include "machine.h"

#define MIB (1ULL << 20)
#define GIB (1ULL << 30)

#define PID 100
#define WINDOW (2 * NSEC_PER_SEC)
#define PROCESS_SAMPLES 2000

#define PLACED (m->snapshot.placement)
#define NODE(id) placement_node(PLACED, id)
#define PROCESS(pid) placement_process(PLACED, pid)
#define REGION(index) (&PLACED->regions[index])

/* Ids must rise. It has 64 GiB, of which 40 are free, and is 21 from the others. */
static inline struct node_state *add_node(struct machine *m, int id,
					  uint32_t nr_cpus)
{
	struct node_state *node = array_push(PLACED->nodes, PLACED->nr_nodes);
	char *cpus = nr_cpus ? xformat("%d-%d", 8 * id, 8 * id + 7) :
			       xstrcopy("");

	*node = (struct node_state){
		.id = id,
		.cpus = placement_string(PLACED, cpus),
		.nr_cpus = nr_cpus,
		.total = number_value(64 * GIB),
		.memory[MEMORY_FREE] = number_value(40 * GIB),
		.least_free = number_value(40 * GIB),
		.reserve = number_value(256 * MIB),
	};
	for_each_item(other, PLACED->nodes, PLACED->nr_nodes) {
		spread_add(&other->distances, id, other == node ? 10 : 21);
		spread_add(&node->distances, other->id, other == node ? 0 : 21);
	}
	if (PLACED->nr_nodes > m->snapshot.topology.nr_nodes)
		machine_add_node(m, id, cpus, 64 * GIB);
	free(cpus);
	return node;
}

/* A scope on nodes of 8 CPUs, sampled by a timer, with NUMA balancing off. */
static inline void place(struct machine *m, int nr_nodes)
{
	placement_free(PLACED);
	PLACED = xzalloc(1, sizeof(*PLACED));
	PLACED->sampled = true;
	PLACED->timed = true;
	PLACED->settings.page_size = number_value(4096);
	PLACED->settings.thp_size = number_value(2 * MIB);
	PLACED->settings.numa_balancing = number_value(0);
	for (enum vm_event event = 0; event < NR_VM_EVENTS; event++)
		PLACED->events[event] = number_value(0);
	for (int id = 0; id < nr_nodes; id++)
		add_node(m, id, 8);
	m->facts.scoped = true;
}

static inline void fill_node(struct node_state *node, enum memory_kind kind)
{
	node->least_free = number_value(256 * MIB);
	node->memory[MEMORY_FREE] = node->least_free;
	node->memory[kind] = number_value(60 * GIB);
}

/* Pids must rise. It may run anywhere, and keeps one CPU of @node busy. */
static inline struct process_state *add_process(struct machine *m, pid_t pid,
						pid_t leader, int node)
{
	struct process_state *process = array_push(PLACED->processes,
						   PLACED->nr_processes);

	*process = (struct process_state){
		.pid = pid,
		.parent = pid == leader ? 1 : leader,
		.leader = leader,
		.comm = "db",
		.nr_threads = 1,
		.cpu_time = WINDOW,
		.detailed = true,
		.cgroup = "/job",
		.may_run = "0-15",
		.policy.mode = POLICY_DEFAULT,
		.cpuset.mems = "0-255",
		.samples = PROCESS_SAMPLES,
		.addressed = PROCESS_SAMPLES / 2,
	};
	spread_add(&process->ran_on, node, WINDOW);
	spread_add(&process->threads, node, 1);
	PLACED->samples += PROCESS_SAMPLES;
	return process;
}

/* Shares its CPU time evenly among these nodes. */
static inline void run_on(struct process_state *process, int first, int last)
{
	spread_free(&process->ran_on);
	for (int node = first; node <= last; node++)
		spread_add(&process->ran_on, node,
			   process->cpu_time / (last - first + 1));
}

static inline struct memory_region *add_region(struct machine *m, pid_t pid,
					       enum region_kind kind, int home,
					       uint64_t bytes)
{
	static const char *const names[] = { "[heap]", "/SYSV0", "/data/a b" };
	struct memory_region *region = array_push(PLACED->regions,
						  PLACED->nr_regions);

	*region = (struct memory_region){
		.kind = kind,
		.name = names[kind],
		.device = kind != REGION_PRIVATE,
		.inode = PLACED->nr_regions,
		.policy.mode = POLICY_DEFAULT,
		.mapped = true,
	};
	spread_add(&region->bytes, home, bytes);
	pids_add(&region->users, &region->nr_users, pid);
	return region;
}

/* Samples of data, all over the part that is on @home. */
static inline void add_use(struct memory_region *region, int cpu_node, int home,
			   uint64_t samples)
{
	struct region_use *use = region_use_of(region, cpu_node, home, false);

	use->samples = use->uncached = use->pages = samples;
}

/* PID runs on @node, and spends 31% of its time in 512 MiB on @home. */
static inline void add_server(struct machine *m, enum region_kind kind,
			      int node, int home)
{
	add_process(m, PID, PID, node);
	add_use(add_region(m, PID, kind, home, 512 * MIB), node, home, 620);
}

#endif
