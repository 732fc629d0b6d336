// SPDX-License-Identifier: GPL-2.0
/*
 * A program whose pool, of 2048 pages, is first touched on the last node.
 *
 * tenant serve: moves to the first node and stops itself. Once continued, it
 * reads the pool until it is killed.
 *
 * tenant displaced: stays, sends the pool to the first node, and reads it there
 * for a while.
 */
#include <signal.h>
#include <string.h>
#include <time.h>

#include "lib/memory.h"
#include "lib/nodes.h"
#include "lib/util.h"

#define POOL_PAGES 2048
#define SCANS_TO_START 4

static __attribute__((noinline)) void fill_pool(volatile char *pool,
						size_t page)
{
	for (size_t i = 0; i < POOL_PAGES; i++)
		pool[i * page] = 1;
}

/* An emulator interrupts only at jump targets, so the loop starts with a load. */
static __attribute__((noinline)) void read_pool(const volatile char *pool,
						size_t size)
{
	for (const volatile char *end = pool + size; pool < end; pool += 8)
		(void)*pool;
}

int main(int argc, char **argv)
{
	const size_t size = POOL_PAGES * page_bytes();
	/* The program's own start reads remote libraries, so the scan has to dwarf it. */
	const clock_t scan_time = CLOCKS_PER_SEC / 2 + SCANS_TO_START * clock();
	bool serves = argc == 2 && !strcmp(argv[1], "serve");
	clock_t end;
	char *pool;

	if (!serves && (argc != 2 || strcmp(argv[1], "displaced") != 0))
		die("usage: tenant serve|displaced");

	nodes_find();
	run_on_node(far_node);
	pool = map_base_pages(POOL_PAGES);
	fill_pool(pool, page_bytes());
	drain_lru_batches();

	if (serves) {
		run_on_node(near_node);
		MUST(raise(SIGSTOP));
	} else {
		move_pages_to(pool, POOL_PAGES, near_node);
	}

	end = clock() + scan_time;
	while (serves || clock() < end)
		read_pool(pool, size);
	return 0;
}
