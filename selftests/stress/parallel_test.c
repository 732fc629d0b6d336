// SPDX-License-Identifier: GPL-2.0
/*
 * All CPUs allocate and free each other's memory at once, while windows close and
 * other holds come and go. No count may be lost, or made twice.
 */
#include <inttypes.h>
#include <sched.h>
#include <sys/mman.h>

#include "lib/books.h"
#include "lib/subject.h"
#include "lib/task.h"

#define MAX_WORKERS 8
#define BURST 500

/* Worker N allocates from batch N, and frees what worker N + 1 has allocated. */
static struct worker {
	int cpu, node, batch;
	pid_t pid;
} workers[MAX_WORKERS];
static int nr_workers;
static unsigned int rounds;

/* Neighbours in the array are on different nodes. */
static void choose_cpus(void)
{
	const int nodes[] = { near_node, far_node };
	int cpus[] = { -1, -1 };

	for (nr_workers = 0; nr_workers < MAX_WORKERS; nr_workers++) {
		const int side = near_node == far_node ? 0 : nr_workers % 2;

		cpus[side] = node_next_cpu(nodes[side], cpus[side]);
		if (cpus[side] < 0)
			break;
		workers[nr_workers] = (struct worker){ .cpu = cpus[side],
						       .node = nodes[side] };
	}
}

static const struct worker *supplier_of(long index)
{
	return &workers[(index + 1) % nr_workers];
}

static void trade(long index)
{
	const int theirs = supplier_of(index)->batch;

	run_on_cpu(workers[index].cpu);
	for (unsigned int i = 0; i < rounds; i++) {
		BATCH_ALLOC(workers[index].batch, BURST);
		while (batch_live(theirs) < BURST)
			usleep(100);
		BATCH_FREE(theirs, BURST);
	}
}

static void start_trading(void)
{
	rounds = scaled(HAS_KASAN() ? 5 : 50, 2000);
	for (int i = 0; i < nr_workers; i++)
		workers[i].batch = SUBJECT_BATCH(.capacity = rounds * BURST);
	for (int i = 0; i < nr_workers; i++)
		workers[i].pid = spawn(trade, i);
}

static bool still_trading(void)
{
	for (int i = 0; i < nr_workers; i++) {
		siginfo_t info = {};

		MUST(waitid(P_PID, workers[i].pid, &info,
			    WEXITED | WNOHANG | WNOWAIT));
		if (!info.si_pid)
			return true;
	}
	return false;
}

static void end_trading(void)
{
	for (int i = 0; i < nr_workers; i++) {
		join(workers[i].pid);
		close(workers[i].batch);
	}
}

static volatile struct {
	uint64_t sum, added[MAX_WORKERS];
	bool stop;
} * race;

/* One instruction for each addition, so that CPUs which take turns lose none. */
static void add_without_lock(long index)
{
	run_on_cpu(workers[index].cpu);
	while (!race->stop) {
#ifdef __x86_64__
		asm volatile("incq %0" : "+m"(race->sum));
#else
		race->sum++;
#endif
		race->added[index]++;
	}
}

static bool additions_are_lost(void)
{
	uint64_t added = 0;

	memset((void *)race, 0, sizeof(*race));
	for (int i = 0; i < nr_workers; i++)
		workers[i].pid = spawn(add_without_lock, i);
	usleep(100000);
	race->stop = true;
	for (int i = 0; i < nr_workers; i++) {
		join(workers[i].pid);
		added += race->added[i];
	}
	return race->sum < added;
}

/* Without this, the other tests here would prove little. */
TEST(cpus_run_at_once)
{
	bool lost = false;

	choose_cpus();
	race = mmap(NULL, sizeof(*race), PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, (void *)race);
	for (int tries = 30; tries-- && !lost;)
		lost = additions_are_lost();
	NEED(lost, "needs CPUs that run at once");
}

TEST_F(tracked, handoffs_are_exact)
{
	struct session *s = SUBJECT_SESSION(.keys = ALL_KEYS);
	int64_t allocated = 0, freed = 0, crossed = 0, crossing = 0;
	bool trading;

	choose_cpus();
	start_trading();
	do {
		trading = still_trading();
		session_end(SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE));
		session_next_all_live(s);
		allocated += ITEMS(s, ALLOC, ANY);
		freed += ITEMS(s, FREE, ANY);
		crossed += ITEMS(s, FREE, .alloc_node = IS(near_node),
				 .free_node = IS(far_node));
	} while (trading);
	end_trading();

	for (int i = 0; i < nr_workers; i++)
		crossing += workers[i].node == far_node &&
			    supplier_of(i)->node == near_node;
	EXPECT_EQ((int64_t)nr_workers * rounds * BURST, allocated);
	EXPECT_EQ(allocated, freed);
	EXPECT_EQ(crossing * rounds * BURST, crossed);
	EXPECT_EQ(0, ITEMS(s, LIVE, ANY));
	session_end(s);
}

/*
 * In a full table, merges move weight between objects while other CPUs free them.
 * A read in the midst of that may be off by a few, but nothing stays lost.
 */
TEST(merges_lose_no_weight)
{
	const int count = 100000;
	struct books books;
	int ballast;

	subject = (struct subject){ .source = FROM_CACHE, .size = 128 };
	memnode_reload();
	memnode_set("object_mb", 1);
	books_open(&books);
	ballast = BATCH(.source = FROM_KMALLOC, .size = 32, .capacity = count);
	BATCH_ALLOC(ballast, count);
	choose_cpus();
	start_trading();
	do
		books_turn(&books);
	while (still_trading());
	end_trading();
	EXPECT_LT(0, OBJECTS(books.sampling->session, LIVE,
			     .flags = MEMNODE_ROW_F_ESTIMATED));
	close(ballast);
	EXPECT_TRUE(books_balance(&books));
	books_close(&books);
	memnode_reload();
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
