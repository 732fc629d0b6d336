// SPDX-License-Identifier: GPL-2.0
/*
 * misplace PATTERN [healthy]: one way to misplace memory, or its healthy twin.
 *
 * The work is divided between the first and the last CPU that the program may
 * use, so "numactl --cpunodebind" has the effect that it has on any other.
 */
#include <fcntl.h>
#include <numa.h>
#include <numaif.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <unistd.h>

#include "lib/memory.h"
#include "lib/nodes.h"
#include "lib/scan.h"
#include "lib/util.h"

#define PAGES 6000
#define BUFFER_PAGES 256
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
static uint64_t start_time; /* CPU time spent before main() */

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
	const size_t size = BUFFER_PAGES * page_bytes();
	char *buffer = zalloc(size);
	int ends[2];

	MUST(pipe(ends));
	MUST(fcntl(ends[0], F_SETPIPE_SZ, size));
	for (int i = 0; i < PAGES / BUFFER_PAGES + 1; i++) {
		run_on_cpu(cpus[healthy ? i % 2 : 0]);
		MUST(write(ends[1], buffer, size));
		run_on_cpu(cpus[healthy ? i % 2 : 1]);
		MUST(read(ends[0], buffer, size));
	}
	free(buffer);
}

/* The consumer only unmaps each buffer. This goes on until it is killed. */
static void endless_unmapping(void)
{
	for (;;) {
		char *memory;

		run_on_cpu(first_cpu);
		memory = new_pages(PAGES / 4);
		run_on_cpu(last_cpu);
		free_pages(memory, PAGES / 4);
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

/* The program's own start reads remote libraries, so the scan has to dwarf it. */
static void use_on_last_cpu(const char *memory, size_t pages)
{
	run_on_cpu(last_cpu);
	scan_for(memory, pages * page_bytes(),
		 SCAN_TIME + SCAN_TO_START * start_time);
}

static void first_touch(void)
{
	run_on_cpu(healthy ? last_cpu : first_cpu);
	use_on_last_cpu(new_pages(SCAN_PAGES), SCAN_PAGES);
}

/* The first touch was right, and a migration has undone it. */
static void moved_away(void)
{
	char *memory;

	run_on_cpu(last_cpu);
	memory = new_pages(SCAN_PAGES);
	move_pages_to(memory, SCAN_PAGES, numa_node_of_cpu(first_cpu));
	use_on_last_cpu(memory, SCAN_PAGES);
}

/* One buffer, which the consumer reads and then unmaps. */
static void one_handoff(void)
{
	char *memory;

	run_on_cpu(first_cpu);
	memory = new_pages(PAGES / 2);
	use_on_last_cpu(memory, PAGES / 2);
	free_pages(memory, PAGES / 2);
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

/* Huge pages come from whichever pool has some. The twin asks for that one. */
static void unexplained_remote(void)
{
	const size_t size = PAGES * page_bytes();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);

	if (memory == MAP_FAILED)
		die("cannot map huge pages: %m");
	run_on_cpu(first_cpu);
	if (healthy)
		set_policy(MPOL_BIND, numa_node_of_cpu(last_cpu));
	touch_pages(memory, PAGES);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} patterns[] = {
		{ "page_handoff", page_handoff },
		{ "endless_unmapping", endless_unmapping },
		{ "slab_handoff", slab_handoff },
		{ "slab_reuse", slab_reuse },
		{ "first_touch", first_touch },
		{ "moved_away", moved_away },
		{ "one_handoff", one_handoff },
		{ "ping_pong", ping_pong },
		{ "node_full", node_full },
		{ "unexplained_remote", unexplained_remote },
	};

	healthy = argc > 2 && !strcmp(argv[2], "healthy");
	start_time = cpu_time();
	find_cpus();
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(patterns); i++) {
		if (!strcmp(argv[1], patterns[i].name)) {
			patterns[i].run();
			return 0;
		}
	}
	die("usage: misplace PATTERN [healthy]");
}
