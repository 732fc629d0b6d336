// SPDX-License-Identifier: GPL-2.0
/*
 * misplace PATTERN [healthy]: one way to misplace memory, or its healthy twin.
 *
 * The work is divided between the first and the last CPU that the program may
 * use, so "numactl --cpunodebind" has the effect that it has on any other.
 */
#include <numa.h>
#include <numaif.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <time.h>

#include "lib/memory.h"
#include "lib/nodes.h"
#include "lib/util.h"

#define PAGES 6000
#define MESSAGES 4000
#define MOVES 4
#define SCAN_PAGES 256
#define SCAN_TIME (NSEC_PER_SEC / 2)
#define SCAN_TO_START 10

struct message {
	long type;
	char text[300];
};

static int first_cpu = -1, last_cpu;
static bool healthy;

static void find_cpus(void)
{
	cpu_set_t allowed;

	MUST(sched_getaffinity(0, sizeof(allowed), &allowed));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		if (first_cpu < 0)
			first_cpu = cpu;
		last_cpu = cpu;
	}
}

static char *new_pages(size_t count)
{
	char *memory = map_base_pages(count);

	touch_pages(memory, count);
	return memory;
}

static void free_pages(char *memory, size_t count)
{
	drain_lru_batches();
	MUST(munmap(memory, count * page_bytes()));
}

/* The healthy twin does on each node what the other spreads over both. */
static void page_handoff(void)
{
	const int cpus[] = { first_cpu, last_cpu };

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		char *memory;

		run_on_cpu(cpus[healthy ? i : 0]);
		memory = new_pages(PAGES / 2);
		run_on_cpu(cpus[healthy ? i : 1]);
		free_pages(memory, PAGES / 2);
	}
}

/* A message is one slab object, which lives until its queue is removed. */
static int new_queue(void)
{
	int queue = (int)MUST(msgget(IPC_PRIVATE, 0600));
	struct msqid_ds state;

	MUST(msgctl(queue, IPC_STAT, &state));
	state.msg_qbytes = MESSAGES * sizeof(struct message);
	MUST(msgctl(queue, IPC_SET, &state));
	return queue;
}

static void send_messages(int queue, int count)
{
	static const struct message message = { .type = 1 };

	while (count--)
		MUST(msgsnd(queue, &message, sizeof(message.text), 0));
}

static void remove_queue(int queue)
{
	MUST(msgctl(queue, IPC_RMID, NULL));
}

static void slab_handoff(void)
{
	int queue = new_queue();

	run_on_cpu(first_cpu);
	send_messages(queue, MESSAGES);
	run_on_cpu(healthy ? first_cpu : last_cpu);
	remove_queue(queue);
}

/* One node leaves its slabs half empty, and the other then allocates. */
static void slab_reuse(void)
{
	int kept = new_queue(), holes = new_queue(), late = new_queue();

	run_on_cpu(last_cpu);
	for (int i = 0; i < MESSAGES; i++) {
		send_messages(kept, 1);
		if (!healthy)
			send_messages(holes, 1);
	}
	remove_queue(holes);

	run_on_cpu(first_cpu);
	send_messages(late, MESSAGES);
	remove_queue(late);
	run_on_cpu(last_cpu);
	remove_queue(kept);
}

static uint64_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* An emulator interrupts only at jump targets, so the loop starts with a load. */
static __attribute__((noinline)) void scan(const char *memory, size_t size)
{
	for (const volatile char *next = memory; next < memory + size; next++)
		(void)*next;
}

/* The program's own start reads remote libraries, so the scan has to dwarf it. */
static void first_touch(void)
{
	const uint64_t scan_time = SCAN_TIME + SCAN_TO_START * cpu_time();
	char *memory;

	run_on_cpu(healthy ? last_cpu : first_cpu);
	memory = new_pages(SCAN_PAGES);
	run_on_cpu(last_cpu);
	for (uint64_t end = cpu_time() + scan_time; cpu_time() < end;)
		scan(memory, SCAN_PAGES * page_bytes());
}

/* The pages follow the thread, as under NUMA balancing. Once is healthy. */
static void ping_pong(void)
{
	char *memory;

	run_on_cpu(first_cpu);
	memory = new_pages(PAGES / MOVES);
	for (int move = 1; move <= (healthy ? 1 : MOVES); move++) {
		int cpu = move % 2 ? last_cpu : first_cpu;

		run_on_cpu(cpu);
		move_pages_to(memory, PAGES / MOVES, numa_node_of_cpu(cpu));
	}
}

/* Takes all that is free on the first node, and more, wherever it runs. */
static void node_full(void)
{
	long long room = 0;
	size_t count;

	nodes_find();
	if (!healthy)
		numa_node_size64(near_node, &room);
	count = PAGES + (size_t)room / page_bytes();
	run_on_cpu(first_cpu);
	free_pages(new_pages(count), count);
}

/* The module sees a task's policy, but not a mapping's. */
static void unexplained_remote(void)
{
	int node = numa_node_of_cpu(last_cpu);
	char *memory = map_base_pages(PAGES);

	run_on_cpu(first_cpu);
	if (healthy)
		set_policy(MPOL_BIND, node);
	else
		numa_tonode_memory(memory, PAGES * page_bytes(), node);
	touch_pages(memory, PAGES);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} patterns[] = {
		{ "page_handoff", page_handoff },
		{ "slab_handoff", slab_handoff },
		{ "slab_reuse", slab_reuse },
		{ "first_touch", first_touch },
		{ "ping_pong", ping_pong },
		{ "node_full", node_full },
		{ "unexplained_remote", unexplained_remote },
	};

	healthy = argc > 2 && !strcmp(argv[2], "healthy");
	find_cpus();
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(patterns); i++) {
		if (!strcmp(argv[1], patterns[i].name)) {
			patterns[i].run();
			return 0;
		}
	}
	die("usage: misplace PATTERN [healthy]");
}
