// SPDX-License-Identifier: GPL-2.0
/* Network buffers, their pools, and how many of their events pair up. */
#include <sys/socket.h>

#include "lib/batch.h"
#include "lib/harness.h"
#include "lib/net.h"
#include "lib/task.h"

#define SKB_CACHE "skbuff_head_cache"
#define REFILL .origin_flags = MEMNODE_ORIGIN_F_POOL_REFILL
#define FLUSH .flags = MEMNODE_ROW_F_POOL_FLUSH
#define BOTH() \
	SESSION(.trackers = TRACK_PAGES | TRACK_SLAB, .keys = MEMNODE_KEY_SITE)

/* More than a pool takes in one refill, or one CPU keeps of skbs. */
#define POOL_SLACK 256

TEST(page_pool_is_labelled)
{
	const char *site = "exerciser_pool_alloc";
	const int count = 640, rounds = 5;
	int batch = BATCH(.source = FROM_PAGE_POOL, .capacity = count * rounds);
	struct session *s = BOTH();
	int64_t taken;

	for (int i = 0; i < rounds; i++) {
		BATCH_ALLOC(batch, count);
		BATCH_FREE(batch, count);
	}
	session_next(s);
	taken = PAGES(s, ALLOC, .site = site);
	EXPECT_GE(taken, count);
	EXPECT_LT(taken, count + POOL_SLACK);
	EXPECT_EQ(taken, PAGES(s, LIVE, .site = site, REFILL));

	run_on_node(far_node);
	close(batch);
	session_next(s);
	EXPECT_EQ(taken, PAGES(s, FREE, .site = site, .free_node = IS(far_node),
			       FLUSH));
	session_end(s);
}

TEST(napi_cache_is_labelled)
{
	const char *site = "exerciser_build_skb";
	const int count = 4000;
	int batch = BATCH(.source = FROM_NAPI_CACHE, .capacity = count);
	struct session *s = BOTH();

	BATCH_ALLOC(batch, count);
	BATCH_FREE(batch, count);
	session_next(s);
	EXPECT_LT(llabs(OBJECTS(s, ALLOC, .site = site, .cache = SKB_CACHE,
				REFILL) -
			count),
		  POOL_SLACK);
	EXPECT_LT(llabs(OBJECTS(s, FREE, .site = site, FLUSH) - count),
		  POOL_SLACK);
	session_end(s);
}

static void expect_paired(struct __test_metadata *_metadata, struct session *s,
			  int64_t least_allocations)
{
	int64_t allocations = OBJECTS(s, ALLOC, ANY);
	int64_t unpaired =
		session_missed(s, MEMNODE_TRACKER_SLAB, "overwritten") +
		session_missed(s, MEMNODE_TRACKER_SLAB, "unseen_alloc");

	ASSERT_GE(allocations, least_allocations);
	note("%s: %" PRId64 " unpaired events in %" PRId64
	     " allocations, %.3f%%",
	     _metadata->name, unpaired, allocations,
	     100.0 * unpaired / allocations);
	EXPECT_LT(unpaired * 100, allocations);
}

TEST(hackbench_pairs_up)
{
	const int loops = scaled(200, 5000), descriptors = 5;
	struct session *s;
	char command[128];

	NEED(shell("command -v hackbench >/dev/null"), "needs hackbench");
	snprintf(command, sizeof(command),
		 "hackbench -g 1 -f %d -l %d -s 512 >/dev/null", descriptors,
		 loops);
	s = BOTH();
	run_anywhere();
	ASSERT_TRUE(shell("%s", command));
	session_next(s);
	expect_paired(_metadata, s, descriptors * descriptors * loops);
	session_end(s);
}

#define DATAGRAMS scaled(3000, 100000)

static void echo_far_away(long sock)
{
	char datagram[1000];

	run_on_node(far_node);
	for (unsigned int i = DATAGRAMS; i--;)
		MUST(send(sock, datagram,
			  MUST(recv(sock, datagram, sizeof(datagram), 0)), 0));
}

TEST(loopback_udp_pairs_up)
{
	const unsigned int burst = 20;
	char datagram[1000] = "";
	struct session *s = BOTH();
	int pair[2];
	pid_t echo;

	loopback_udp_pair(pair);
	echo = spawn(echo_far_away, pair[1]);
	for (unsigned int i = DATAGRAMS / burst; i--;) {
		for (unsigned int j = burst; j--;)
			MUST(send(pair[0], datagram, sizeof(datagram), 0));
		for (unsigned int j = burst; j--;)
			MUST(recv(pair[0], datagram, sizeof(datagram), 0));
	}
	join(echo);
	session_next(s);
	expect_paired(_metadata, s, 2 * DATAGRAMS);
	session_end(s);
}

static void receive_far_away(long sock)
{
	static char buffer[65536];

	run_on_node(far_node);
	while (MUST(read(sock, buffer, sizeof(buffer))))
		;
}

TEST(veth_with_gro_across_nodes)
{
	static const char block[65536];
	int64_t sent, delivered, pooled;
	struct session *s;
	pid_t receiver;
	int pair[2];

	NEED_TWO_NODES();
	NEED(shell("command -v ip >/dev/null"), "needs iproute2");
	veth_tcp_pair(pair);
	s = BOTH();
	receiver = spawn(receive_far_away, pair[1]);
	for (unsigned int i = scaled(200, 5000); i--;)
		MUST(write(pair[0], block, sizeof(block)));
	MUST(shutdown(pair[0], SHUT_WR));
	join(receiver);
	session_next(s);

	veth_packets(&sent, &delivered);
	note("GRO made %" PRId64 " packets of %" PRId64, delivered, sent);
	ASSERT_LT(delivered, sent / 2);
	expect_paired(_metadata, s, delivered);
	/*
	 * Each packet had an skb, so far fewer allocations must be marked as
	 * refills. A pool that frees keep full needs none, and is flushed.
	 */
	pooled = OBJECTS(s, ALLOC, .cache = SKB_CACHE, REFILL);
	if (OBJECTS(s, ALLOC, .cache = SKB_CACHE) >= sent * 9 / 10)
		pooled += OBJECTS(s, FREE, .cache = SKB_CACHE, FLUSH);
	EXPECT_GT(pooled, 0);
	EXPECT_LT(OBJECTS(s, LIVE, .cache = SKB_CACHE),
		  POOL_SLACK * sysconf(_SC_NPROCESSORS_ONLN));
	/* The receiver may hand skbs back to the CPU that allocated them. */
	note("of the skbs from node %d, %" PRId64
	     " were freed there and %" PRId64
	     " on the receiver's node; %" PRId64 " were flushed from a pool",
	     near_node,
	     OBJECTS(s, FREE, .cache = SKB_CACHE, .alloc_node = IS(near_node),
		     .free_node = IS(near_node)),
	     OBJECTS(s, FREE, .cache = SKB_CACHE, .alloc_node = IS(near_node),
		     .free_node = IS(far_node)),
	     OBJECTS(s, FREE, .cache = SKB_CACHE, FLUSH));
	session_end(s);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
