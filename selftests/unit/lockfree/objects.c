// SPDX-License-Identifier: GPL-2.0
/* The object table, from threads that truly run at once. */
#include <kselftest_harness.h>

#include "kmod/lib/objects.h"
#include "threads.h"

#define NR_RECORDS 8

static struct mn_cell *segment;
static struct mn_objects objects = { .segments = &segment };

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

static void create(u32 nr_cells)
{
	segment = aligned_alloc(4096, nr_cells * sizeof(*segment));
	memset(segment, 0, nr_cells * sizeof(*segment));
	objects.nr_cells = nr_cells;
	objects.reweigh = reweigh;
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
	union mn_object old;
	struct mn_cell *cell = mn_objects_find(&objects, address, &old);

	/* A merge that was undone can bring back an object that was freed. */
	if (old.rank) {
		release(address);
		cell = mn_objects_find(&objects, address, &old);
	}
	add(&live[new.record], 1);
	if (cell && mn_cell_lock(cell, old))
		mn_cell_fill(cell, address, new);
	else if (!mn_objects_insert(&objects, address, new, &worker->merger))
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

	for (u32 i = 0; i < objects.nr_cells; i++) {
		const union mn_object object = mn_cell_read(&segment[i]);

		if (object.record == record)
			weight += mn_object_weight(object);
	}
	return weight;
}

TEST(with_room_every_object_is_paired)
{
	struct worker workers[NR_THREADS];

	create(MN_SEGMENT_CELLS);
	for (u32 i = 0; i < NR_THREADS; i++)
		workers[i] = (struct worker){ i + 1, 2000, 30000, 0, { i } };
	RUN_THREADS(work, workers);

	EXPECT_EQ(0, reweighings);
	for (u32 record = 1; record <= NR_THREADS; record++) {
		EXPECT_EQ(30000, freed[record]);
		EXPECT_EQ(2000, weight_in_table(record));
	}
}

TEST(when_full_no_weight_is_lost_and_estimates_hold)
{
	struct worker workers[NR_THREADS] = {
		{ 1, 100000, 0, 0, { 1 } },
		{ 2, 100000, 0, 0, { 2 } },
		{ 3, 0, 100000, 0, { 3 } },
		{ 4, 1000, 0, MN_RANK_SCOPED, { 4 } },
	};
	int64_t total = 0;

	create(MN_SEGMENT_CELLS / 2);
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
