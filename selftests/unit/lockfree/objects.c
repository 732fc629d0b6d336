// SPDX-License-Identifier: GPL-2.0
/* The object table, from threads that truly run at once. */
#include <kselftest_harness.h>

#include "kmod/lib/objects.h"
#include "threads.h"

#define NR_RECORDS 8

#define MOST_SEGMENTS 8

static struct mn_cell *segments[MOST_SEGMENTS];
static bool used[MOST_SEGMENTS];

static bool is_notable(const struct mn_objects *table __attribute__((unused)),
		       union mn_object freed)
{
	return freed.record % 2;
}

static struct mn_objects objects = { 0, segments, used, is_notable };

/* By record, as the module's cohorts and rows would have them. */
static int64_t live[NR_RECORDS], freed[NR_RECORDS], reweighings;

static void add(int64_t *counter, int64_t addend)
{
	__atomic_fetch_add(counter, addend, __ATOMIC_RELAXED);
}

static void reweigh(struct mn_merger *merger __attribute__((unused)),
		    union mn_object object, int weight)
{
	add(&live[object.record], weight);
	add(&reweighings, 1);
}

static void create(u32 nr_segments)
{
	for (u32 i = 0; i < nr_segments; i++)
		segments[i] = calloc(1, MN_SEGMENT_BYTES);
	objects.bytes = nr_segments * MN_SEGMENT_BYTES;
}

static void release(unsigned long address)
{
	const union mn_object was = mn_objects_remove(&objects, address);

	add(&live[was.record], -(int)mn_object_weight(was));
	add(&freed[was.record], mn_object_weight(was));
}

struct worker {
	u32 record;
	u32 held;
	u32 churned;
	u16 rank;
	struct mn_merger merger;
};

static void allocate(struct worker *worker, unsigned long address)
{
	const union mn_object new = { .record = worker->record,
				      .rank = worker->rank | 1 };
	struct mn_cell *home = mn_objects_cell(&objects, address, 0);
	union mn_object old;

	/* A merge that was undone can bring back an object that was freed. */
	mn_objects_find(&objects, address, &old);
	if (old.rank)
		release(address);
	add(&live[new.record], 1);
	old = mn_cell_read(home);
	if (!old.rank && mn_objects_put_home(&objects, home, address, old, new))
		return;
	worker->merger.reweigh = reweigh;
	if (!mn_objects_insert(&objects, address, new, &worker->merger))
		abort();
}

/* Keeps some objects, and meanwhile uses a few addresses over and over. */
static void *work(void *data)
{
	struct worker *worker = data;
	const unsigned long base = (unsigned long)worker->record << 32;

	for (unsigned long i = 0; i < worker->held || i < worker->churned;
	     i++) {
		if (i < worker->held)
			allocate(worker, base + 4096 + i * 192);
		if (i < worker->churned) {
			allocate(worker, base + i % 4 * 64);
			release(base + i % 4 * 64);
		}
	}
	return NULL;
}

static int64_t weight_in_table(u32 record)
{
	int64_t weight = 0;

	for (u32 i = 0; i < objects.bytes / sizeof(struct mn_cell); i++) {
		const u32 segment = i / MN_SEGMENT_CELLS;
		const union mn_object object =
			mn_cell_read(&segments[segment][i % MN_SEGMENT_CELLS]);

		if (used[segment] && object.record == record)
			weight += mn_object_weight(object);
	}
	return weight;
}

TEST(with_room_every_object_is_paired)
{
	struct worker workers[NR_THREADS];

	create(MOST_SEGMENTS);
	for (u32 i = 0; i < NR_THREADS; i++)
		workers[i] = (struct worker){
			i + 1, 2000, 30000, 0, { .random = i }
		};
	RUN_THREADS(work, workers);

	EXPECT_EQ(0, reweighings);
	for (u32 record = 1; record <= NR_THREADS; record++) {
		EXPECT_EQ(30000, freed[record]);
		EXPECT_EQ(2000, weight_in_table(record));
	}
}

TEST(neighbours_have_neighbouring_cells)
{
	const unsigned long page = 0x12345000;
	const struct mn_cell *first;

	create(MOST_SEGMENTS);
	first = mn_objects_cell(&objects, page, 0);
	for (unsigned long offset = 64; offset < 4096; offset += 64)
		EXPECT_GT(MN_PAGE_CELLS,
			  labs(mn_objects_cell(&objects, page + offset, 0) -
			       first));
}

/* Each round has new addresses, which together are many times the table. */
static void *fill_and_empty(void *data)
{
	struct worker *worker = data;
	unsigned long base = (unsigned long)worker->record << 32;

	for (int round = 0; round < 20; round++, base += 1 << 24) {
		for (unsigned long i = 0; i < worker->held; i++)
			allocate(worker, base + i * 40);
		for (unsigned long i = 0; i < worker->held; i++)
			release(base + i * 40);
	}
	return NULL;
}

TEST(an_old_table_loses_no_object)
{
	struct worker workers[NR_THREADS];

	create(MOST_SEGMENTS);
	for (u32 i = 0; i < NR_THREADS; i++)
		workers[i] = (struct worker){ .record = i + 1, .held = 3000 };
	RUN_THREADS(fill_and_empty, workers);

	EXPECT_EQ(0, reweighings);
	for (u32 record = 1; record <= NR_THREADS; record++)
		EXPECT_EQ(20 * 3000, freed[record]);
}

TEST(when_full_no_weight_is_lost_and_estimates_hold)
{
	struct worker workers[NR_THREADS] = {
		{ 1, 100000, 0, 0, { .random = 1 } },
		{ 2, 100000, 0, 0, { .random = 2 } },
		{ 3, 0, 100000, 0, { .random = 3 } },
		{ 4, 1000, 0, MN_RANK_SCOPED, { .random = 4 } },
	};
	int64_t total = 0;

	create(MOST_SEGMENTS / 2);
	RUN_THREADS(work, workers);

	for (u32 record = 1; record <= NR_THREADS; record++) {
		EXPECT_EQ(live[record], weight_in_table(record));
		total += live[record] + freed[record];
	}
	EXPECT_EQ(301000, total);
	EXPECT_GT(5000, llabs(live[1] - 100000));
	EXPECT_GT(5000, llabs(live[2] - 100000));
	EXPECT_GT(5000, llabs(freed[3] - 100000));
	EXPECT_EQ(1000, live[4]);
}

TEST_HARNESS_MAIN
