// SPDX-License-Identifier: GPL-2.0
/* Every node that the machine has, whether or not it has CPUs and memory. */
#include "lib/subject.h"

#define AMOUNT 200

static void check_triple(struct __test_metadata *_metadata, struct session *s,
			 int home, int alloc_node, int free_node)
{
	int batch = SUBJECT_BATCH(AT_HOME(home), .capacity = AMOUNT);

	alloc_on(alloc_node, batch, AMOUNT);
	ASSERT_EQ(AMOUNT, batch_live_on(batch, home));
	free_on(free_node, batch, AMOUNT);
	close(batch);
	session_next(s);
	EXPECT_EQ(AMOUNT,
		  ITEMS(s, FREE, .home = IS(home), .alloc_node = IS(alloc_node),
			.free_node = IS(free_node)))
	TH_LOG("home %d, from %d to %d", home, alloc_node, free_node);
}

TEST_F(tracked, every_triple_of_nodes)
{
	struct session *s = SUBJECT_SESSION(.keys = ALL_KEYS);

	for_each_node(home)
		for_each_node(from)
			for_each_node(to)
				if (node_has_memory(home) &&
				    node_has_cpus(from) && node_has_cpus(to))
					check_triple(_metadata, s, home, from,
						     to);
	session_end(s);
}

TEST_F(tracked, only_a_node_without_memory_has_that_reason)
{
	struct session *s = SUBJECT_SESSION(.keys = ALL_KEYS);

	for_each_node(node) {
		if (!node_has_cpus(node))
			continue;
		run_on_node(node);
		churn(AMOUNT);
		session_next(s);
		EXPECT_EQ(AMOUNT, ITEMS(s, ALLOC, .alloc_node = IS(node)));
		EXPECT_EQ(node_has_memory(node) ? 0 : AMOUNT,
			  ITEMS(s, ALLOC,
				.reason = IS(MEMNODE_REASON_NO_LOCAL_MEMORY)));
	}
	session_end(s);
}

MAIN_WITHOUT_BALANCING("memnode", EXERCISER_NAME)
