// SPDX-License-Identifier: GPL-2.0
/* Pages that another job pushes down to a slower tier, and that come back. */
#include <numa.h>
#include <numaif.h>
#include <signal.h>

#include "lib/harness.h"
#include "lib/memory.h"

#define AMOUNT 4000
#define DEMOTION "/sys/kernel/mm/numa/demotion_enabled"
#define TIERING 2

static char *memory;

static int slow_node(void)
{
	for_each_node(node) {
		if (node_has_memory(node) && !node_has_cpus(node))
			return node;
	}
	return -1;
}

static void crowd_the_node(long unused __attribute__((unused)))
{
	const size_t count = numa_node_size64(near_node, NULL) / page_bytes();

	set_policy(MPOL_BIND, near_node);
	touch_pages(map_base_pages(count), count);
}

TEST(demotion_and_promotion)
{
	const int slow = slow_node();
	int64_t demoted, promoted;
	struct session *s;
	uint64_t end;
	pid_t other;

	NEED(slow >= 0 &&
		     shell("[ $(ls -d %s | wc -l) -gt 1 ]",
			   "/sys/devices/virtual/memory_tiering/memory_tier*"),
	     "needs a slower tier");
	other = spawn_stopped(crowd_the_node, 0);
	memory = map_base_pages(AMOUNT);
	touch_pages(memory, AMOUNT);
	drain_lru_batches();
	s = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS, .pid = getpid(),
		    .no_children = true);

	write_file(DEMOTION, "1");
	resume(other);
	join(other);
	write_file(DEMOTION, "0");
	demoted = pages_on_node(memory, AMOUNT, slow);
	session_next(s);
	ASSERT_GT(demoted, 0);
	EXPECT_GE(PAGES(s, MOVE, MOVED_FOR(DEMOTION), .to_node = IS(slow),
			.mapper = IS(getpid())),
		  demoted);
	/* The other job's pages went down too, and are many more. */
	EXPECT_LT(PAGES(s, MOVE, ANY), demoted + AMOUNT);

	write_file(BALANCING, "%d", TIERING);
	for (end = deadline();
	     pages_on_node(memory, AMOUNT, near_node) < AMOUNT - demoted / 2 &&
	     monotonic_ns() < end;)
		touch_pages(memory, AMOUNT);
	write_file(BALANCING, "0");
	touch_pages(memory, AMOUNT);
	promoted = demoted - pages_on_node(memory, AMOUNT, slow);
	session_next(s);
	ASSERT_GT(promoted, 0);
	EXPECT_GE(PAGES(s, MOVE, MOVED_FOR(PROMOTION), .home = IS(slow),
			.mapper = IS(getpid())),
		  promoted);
	session_end(s);
}

MAIN_WITHOUT_BALANCING("memnode")
