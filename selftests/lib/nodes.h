/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's NUMA nodes. */
#ifndef SELFTESTS_NODES_H
#define SELFTESTS_NODES_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The first and the last node with both CPUs and memory, once nodes_find() has
 * run. They are the same where there is only one.
 */
extern int near_node, far_node;

void nodes_find(void);
/* The next online node above @node, or -1. */
int next_node(int node);
#define for_each_node(node) \
	for (int node = next_node(-1); node >= 0; node = next_node(node))

bool node_has_memory(int node);
/* The node's first online CPU above @cpu, or -1. */
int node_next_cpu(int node, int cpu);
bool node_has_cpus(int node);

/* These move the calling thread. */
void run_on_cpu(int cpu);
void run_on_node(int node);
void run_anywhere(void);
/* Sets the thread's memory policy to an MPOL_ mode on one node. */
void set_policy(int mode, int node);

#define BALANCING "/proc/sys/kernel/numa_balancing"

void balancing_off_until_exit(void);

#endif
