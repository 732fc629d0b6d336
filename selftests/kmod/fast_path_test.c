// SPDX-License-Identifier: GPL-2.0
/* Events that repeat take the fast path, which must lose nothing. */
#include <sched.h>
#include <sys/prctl.h>

#include "lib/subject.h"
#include "lib/task.h"

#define TURNS 50
#define EACH_TURN 20
#define SITE_SESSION(...) SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE, __VA_ARGS__)

static int batch;

static void take_turns(long request)
{
	for (int i = 0; i < TURNS; i++) {
		batch_step(batch, request,
			   &(struct exerciser_step){ .count = EACH_TURN });
		sched_yield();
	}
}

/* Runs two tasks on one CPU. Returns the session of one of them. */
static struct session *share_a_cpu(int node, unsigned long request)
{
	struct session *s;
	pid_t inside, outside;

	run_on_cpu(node_next_cpu(node, -1));
	inside = spawn_stopped(take_turns, (long)request);
	outside = spawn_stopped(take_turns, (long)request);
	s = SITE_SESSION(.pid = inside);
	if (request == EXERCISER_FREE) {
		alloc_on(near_node, batch, 2 * TURNS * EACH_TURN);
		run_on_node(node);
	}
	resume(inside);
	resume(outside);
	join(inside);
	join(outside);
	session_next(s);
	return s;
}

TEST_F(tracked, allocators_take_turns)
{
	struct session *s;

	batch = SUBJECT_BATCH(.capacity = 2 * TURNS * EACH_TURN);
	s = share_a_cpu(near_node, EXERCISER_ALLOC);
	EXPECT_EQ(TURNS * EACH_TURN, ITEMS(s, ALLOC, ANY));
	session_end(s);
}

TEST_F(tracked, freers_take_turns)
{
	struct session *s;

	NEED_TWO_NODES();
	batch = SUBJECT_BATCH(.capacity = 2 * TURNS * EACH_TURN);
	s = share_a_cpu(far_node, EXERCISER_FREE);
	EXPECT_EQ(TURNS * EACH_TURN, ITEMS(s, FREE, .free_node = IS(far_node)));
	session_end(s);
}

TEST_F(tracked, homes_alternate_at_one_site)
{
	int batches[2];
	struct session *s;

	NEED_TWO_NODES();
	batches[0] = SUBJECT_BATCH(AT_HOME(near_node),
				   .capacity = TURNS * EACH_TURN);
	batches[1] = SUBJECT_BATCH(AT_HOME(far_node),
				   .capacity = TURNS * EACH_TURN);
	s = SITE_SESSION();
	for (int i = 0; i < 2 * TURNS; i++)
		BATCH_ALLOC(batches[i % 2], EACH_TURN);
	session_next(s);
	EXPECT_EQ(TURNS * EACH_TURN, ITEMS(s, LIVE, .home = IS(far_node)));
	session_end(s);
}

static const char *const names[] = { "memnode_a", "memnode_b" };

/* Nothing but the name changes: no task switch or flush need come between. */
TEST_F(tracked, comm_changes_at_one_site)
{
	struct session *s = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE |
						    MEMNODE_KEY_PROCESS);

	batch = SUBJECT_BATCH(.capacity = 2 * TURNS * EACH_TURN);
	for (int i = 0; i < 2 * TURNS; i++) {
		MUST(prctl(PR_SET_NAME, names[i % 2]));
		BATCH_ALLOC(batch, EACH_TURN);
	}
	session_next(s);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_EQ(TURNS * EACH_TURN, ITEMS(s, ALLOC, .comm = names[i]));
	session_end(s);
}

static void flush_without_end(long unused __attribute__((unused)))
{
	struct session *s;
	struct window window;

	run_anywhere();
	s = SITE_SESSION();
	for (;;)
		client_window(&s->client, &window);
}

TEST_F(tracked, interrupts_and_flushes_come_between)
{
	const int count = scaled(30000, 150000);
	struct session *s = SITE_SESSION();
	pid_t flusher = spawn(flush_without_end, 0);
	int64_t live;

	batch = SUBJECT_BATCH(.capacity = count);
	BATCH_FREE(batch, count / 2, .context = IN_HARDIRQ, .background = true);
	BATCH_ALLOC(batch, count);
	batch_stop(batch);
	BATCH_FREE(batch, count / 4);
	kill_and_reap(flusher);

	live = batch_live(batch);
	session_next(s);
	EXPECT_EQ(count, ITEMS(s, ALLOC, ANY));
	EXPECT_EQ(count - live, ITEMS(s, FREE, ANY));
	EXPECT_EQ(live, ITEMS(s, LIVE, ANY));
	session_end(s);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
