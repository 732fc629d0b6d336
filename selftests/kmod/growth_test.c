// SPDX-License-Identifier: GPL-2.0
/* With the default parameters, the tables grow to hold all living processes. */
#include "lib/harness.h"
#include "lib/memory.h"
#include "lib/task.h"

static int ready[2];

static void touch_and_wait(long unused __attribute__((unused)))
{
	touch_pages(map_base_pages(1), 1);
	MUST(write(ready[1], "", 1));
	pause();
}

TEST(living_processes_keep_their_names)
{
	const unsigned int count = scaled(1400, 5000);
	pid_t *children = zalloc(count * sizeof(*children));
	struct status before, after;
	struct session *s;
	char byte;

	run_on_node(near_node);
	s = SESSION(.trackers = TRACK_PAGES | TRACK_SLAB,
		    .keys = MEMNODE_KEY_SITE | MEMNODE_KEY_PROCESS |
			    MEMNODE_KEY_CGROUP | MEMNODE_KEY_GFP);
	client_status(&s->client, &before);
	MUST(pipe(ready));
	for (unsigned int i = 0; i < count; i++) {
		children[i] = spawn(touch_and_wait, 0);
		MUST(read(ready[0], &byte, 1));
	}
	session_next(s);
	client_status(&s->client, &after);
	note("%zu rows in %" PRIu64 " KiB", s->nr_rows, after.node_bytes >> 10);
	EXPECT_GT(after.node_bytes, before.node_bytes);
	EXPECT_EQ(0U, session_missed(s, MEMNODE_TRACKER_PAGES, "table_full"));
	EXPECT_EQ(0U, session_missed(s, MEMNODE_TRACKER_SLAB, "table_full"));
	for (unsigned int i = 0; i < count; i += count / 10)
		EXPECT_GT(PAGES(s, LIVE, .pid = IS(children[i])), 0);

	session_end(s);
	EXPECT_TRUE(memnode_settles_at(0));
	for (unsigned int i = 0; i < count; i++)
		kill_and_reap(children[i]);
	free(children);
}

MAIN_WITH_MODULES("memnode")
