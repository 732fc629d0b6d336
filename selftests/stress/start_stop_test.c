// SPDX-License-Identifier: GPL-2.0
/* Each start and stop patches kernel text while the other CPUs are running it. */
#include <sys/mman.h>

#include "lib/batch.h"
#include "lib/books.h"
#include "lib/harness.h"
#include "lib/memory.h"

#define MAX_LOADS 8
#define KNOWN_PAGES 50

static void do_nothing(long unused __attribute__((unused)))
{
}

/* Page faults, pipe buffers and the slab objects of a fork, until it is killed. */
static void make_load(long cpu)
{
	run_on_cpu(cpu);
	for (;;) {
		char *memory = map_base_pages(KNOWN_PAGES);
		int ends[2];

		touch_pages(memory, KNOWN_PAGES);
		MUST(pipe(ends));
		MUST(write(ends[1], memory, page_bytes()));
		join(spawn(do_nothing, 0));
		close(ends[0]);
		close(ends[1]);
		MUST(munmap(memory, KNOWN_PAGES * page_bytes()));
	}
}

/* Every tracker, every key and the timer. Returns the known pages that it saw. */
static int64_t track_once(void)
{
	struct books books;
	int64_t freed;

	books_open(&books);
	churn_pages(KNOWN_PAGES);
	books_turn(&books);
	freed = PAGES(books.sampling->session, FREE, .site = PAGE_SITE);
	books_close(&books);
	return freed;
}

TEST(under_load)
{
	pid_t loads[MAX_LOADS];
	int nr_loads = 0;

	for_each_node(node) {
		if (node_has_cpus(node) && nr_loads < MAX_LOADS)
			loads[nr_loads++] = spawn(make_load,
						  node_next_cpu(node, -1));
	}
	for (unsigned int i = scaled(1, 50); i--;) {
		EXPECT_EQ(KNOWN_PAGES, track_once());
		module_unload("memnode");
		module_load("memnode", "track=pages,slab");
		memnode_reload();
	}
	while (nr_loads--)
		kill_and_reap(loads[nr_loads]);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
