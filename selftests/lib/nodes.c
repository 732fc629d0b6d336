// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <numa.h>
#include <numaif.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "nodes.h"
#include "util.h"

int near_node = -1, far_node = -1;

static uint64_t saved_balancing;
static pid_t balancing_saver;

void nodes_find(void)
{
	if (numa_available() < 0)
		die("this kernel has no NUMA support");
	for_each_node(node) {
		if (!node_has_cpus(node) || !node_has_memory(node))
			continue;
		if (near_node < 0)
			near_node = node;
		far_node = node;
	}
	if (near_node < 0)
		die("no node has both CPUs and memory");
}

int next_node(int node)
{
	while (++node <= numa_max_node())
		if (numa_bitmask_isbitset(numa_nodes_ptr, node))
			return node;
	return -1;
}

bool node_has_memory(int node)
{
	return numa_node_size64(node, NULL) > 0;
}

int node_next_cpu(int node, int cpu)
{
	struct bitmask *cpus = numa_allocate_cpumask();
	int found = -1;

	MUST(numa_node_to_cpus(node, cpus));
	while (found < 0 && ++cpu < (int)cpus->size)
		if (numa_bitmask_isbitset(cpus, cpu))
			found = cpu;
	numa_free_cpumask(cpus);
	return found;
}

bool node_has_cpus(int node)
{
	return node_next_cpu(node, -1) >= 0;
}

void run_on_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	MUST(sched_setaffinity(0, sizeof(cpus), &cpus));
}

void run_on_node(int node)
{
	if (!node_has_cpus(node))
		die("node %d has no CPU", node);
	run_on_cpu(node_next_cpu(node, -1));
}

void run_anywhere(void)
{
	MUST(numa_run_on_node(-1));
}

void set_policy(int mode, int node)
{
	struct bitmask *nodes = numa_allocate_nodemask();

	if (mode != MPOL_DEFAULT)
		numa_bitmask_setbit(nodes, node);
	MUST(set_mempolicy(mode, nodes->maskp, nodes->size + 1));
	numa_free_nodemask(nodes);
}

static void restore_balancing(void)
{
	/* The harness's children inherit this exit handler. */
	if (getpid() == balancing_saver)
		write_file(BALANCING, "%" PRIu64, saved_balancing);
}

void balancing_off_until_exit(void)
{
	if (access(BALANCING, F_OK))
		return;
	saved_balancing = read_number(BALANCING, "");
	balancing_saver = getpid();
	atexit(restore_balancing);
	write_file(BALANCING, "0");
}
