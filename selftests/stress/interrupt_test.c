// SPDX-License-Identifier: GPL-2.0
/* Allocations and frees by interrupts, which belong to no task. */
#include "lib/subject.h"

TEST_F(tracked, context_of_an_allocation)
{
	const int in_task = 10, in_softirq = 20, in_hardirq = 40;
	int batch = SUBJECT_BATCH(.flags = ATOMIC, .capacity = in_task +
							       in_softirq +
							       in_hardirq);
	struct session *all = SUBJECT_SESSION(.keys = ALL_KEYS);
	struct session *own = SUBJECT_SESSION(.keys = ALL_KEYS,
					      .pid = getpid());

	BATCH_ALLOC(batch, in_task);
	BATCH_ALLOC(batch, in_softirq, .context = IN_SOFTIRQ);
	BATCH_ALLOC(batch, in_hardirq, .context = IN_HARDIRQ);
	session_next(all);
	session_next(own);
	EXPECT_EQ(in_task,
		  ITEMS(all, ALLOC, .context = IS(MEMNODE_CONTEXT_TASK),
			.pid = IS(getpid())));
	EXPECT_EQ(in_softirq,
		  ITEMS(all, ALLOC, .context = IS(MEMNODE_CONTEXT_SOFTIRQ),
			.pid = IS(ABSENT), .through = "exerciser_tick"));
	EXPECT_EQ(in_hardirq,
		  ITEMS(all, ALLOC, .context = IS(MEMNODE_CONTEXT_HARDIRQ),
			.pid = IS(ABSENT), .through = "exerciser_tick"));
	EXPECT_EQ(in_task, ITEMS(all, ALLOC, .through = "exerciser_ioctl"));
	EXPECT_EQ(in_task, ITEMS(own, ALLOC, ANY));
	session_end(own);
	session_end(all);
}

TEST_F(tracked, timer_frees_while_its_cpu_allocates)
{
	const int count = scaled(30000, 150000);
	int batch = SUBJECT_BATCH(.capacity = count);
	struct session *s = SUBJECT_SESSION(.keys = ALL_KEYS);
	int64_t live;

	BATCH_FREE(batch, count, .context = IN_HARDIRQ, .background = true);
	BATCH_ALLOC(batch, count);
	batch_stop(batch);
	live = batch_live(batch);
	ASSERT_LT(live, count);
	session_next(s);
	EXPECT_EQ(count, ITEMS(s, ALLOC, .pid = IS(getpid())));
	EXPECT_EQ(count - live, ITEMS(s, FREE, ANY));
	EXPECT_EQ(live, ITEMS(s, LIVE, ANY));
	EXPECT_EQ(0, SUBJECT_MISSED(s, "no_state"));
	session_end(s);
}

TEST_F(tracked, interrupted_task_is_not_the_freer)
{
	const int count = 3000;
	int batch = SUBJECT_BATCH(.capacity = 2 * count);
	struct session *s;

	NEED_TWO_NODES();
	s = SUBJECT_SESSION(.keys = ALL_KEYS);
	alloc_on(far_node, batch, 2 * count);
	run_on_node(near_node);
	BATCH_FREE(batch, count, .context = IN_SOFTIRQ);
	BATCH_FREE(batch, count, .context = IN_HARDIRQ);
	session_next(s);
	EXPECT_EQ(2 * count, ITEMS(s, FREE, .free_node = IS(near_node),
				   .free_pid = IS(ABSENT),
				   .free_through = "exerciser_tick"));
	EXPECT_EQ(count,
		  ITEMS(s, FREE, .free_context = IS(MEMNODE_CONTEXT_SOFTIRQ)));
	EXPECT_EQ(count,
		  ITEMS(s, FREE, .free_context = IS(MEMNODE_CONTEXT_HARDIRQ)));
	EXPECT_EQ(0, ITEMS(s, FREE, .free_through = "exerciser_ioctl"));
	session_end(s);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
