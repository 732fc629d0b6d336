// SPDX-License-Identifier: GPL-2.0
/* The interning table, from threads that truly run at once. */
#include <kselftest_harness.h>

#include "kmod/lib/table.h"
#include "threads.h"

#define NR_KEYS 20000

struct item {
	struct mn_entry entry;
	u64 key;
	u64 payload;
};

static struct mn_table table;

static void create(u32 common, u32 scoped, u32 overflow)
{
	const struct mn_table_shape shape = {
		.entry_size = sizeof(struct item),
		.key_size = sizeof(u64),
		.copy_size = 2 * sizeof(u64),
		.limits = { common, scoped, overflow },
	};

	mn_table_init(&table, &shape, calloc(1, mn_table_bytes(&shape)));
}

static u32 intern(u64 key, u32 claim)
{
	const u64 body[2] = { key, ~key };
	u32 index = mn_table_intern(&table, body, claim);
	const struct item *item = mn_table_entry(&table, index);

	if (index && (item->key != key || item->payload != ~key))
		abort();
	return index;
}

static void *intern_every_key(void *indices)
{
	for (u32 key = 0; key < NR_KEYS; key++)
		((u32 *)indices)[key] = intern(key, 0);
	return NULL;
}

TEST(threads_agree_on_one_entry_for_a_key)
{
	static u32 indices[NR_THREADS][NR_KEYS];

	create(NR_THREADS * NR_KEYS, 0, 0);
	RUN_THREADS(intern_every_key, indices);
	for (u64 key = 0; key < NR_KEYS; key++) {
		ASSERT_NE(0U, indices[0][key]);
		for (int i = 0; i < NR_THREADS; i++)
			ASSERT_EQ(mn_table_find(&table, &key), indices[i][key]);
	}
}

static void *intern_or_grow(void *data)
{
	u32 *indices = data;

	for (u32 key = 0; key < NR_KEYS; key++) {
		const u32 limit = READ_ONCE(table.shape.limits[MN_POOL_COMMON]);

		/* The first thread is also the one that may grow it. */
		if (indices[NR_KEYS] && limit < table.shape.most)
			mn_table_grow(&table, limit + 100,
				      calloc(1, mn_table_growth_bytes(
							&table, limit + 100) +
							1));
		indices[key] = intern(key, 0);
	}
	return NULL;
}

TEST(entries_stay_where_they_are_as_it_grows)
{
	static u32 indices[NR_THREADS][NR_KEYS + 1] = { [0][NR_KEYS] = true };
	const struct mn_table_shape shape = {
		.entry_size = sizeof(struct item),
		.key_size = sizeof(u64),
		.copy_size = 2 * sizeof(u64),
		.limits = { 100 },
		.most = NR_THREADS * NR_KEYS,
	};

	mn_table_init(&table, &shape, calloc(1, mn_table_bytes(&shape)));
	RUN_THREADS(intern_or_grow, indices);
	for (u64 key = 0; key < NR_KEYS; key++) {
		ASSERT_NE(0U, intern(key, 0));
		for (int i = 0; i < NR_THREADS; i++)
			ASSERT_TRUE(!indices[i][key] ||
				    indices[i][key] == intern(key, 0));
	}
}

struct claimant {
	u64 first_key;
	u32 claim;
	u32 granted;
};

static void *take_all_room(void *data)
{
	struct claimant *claimant = data;

	for (u32 i = 0; i < NR_KEYS; i++)
		claimant->granted += !!intern(claimant->first_key + i,
					      claimant->claim);
	return NULL;
}

TEST(each_claim_gets_its_own_room_and_no_more)
{
	struct claimant filler = { .first_key = 9 * NR_KEYS };
	struct claimant claimants[NR_THREADS] = {
		{ .first_key = 0 * NR_KEYS, .claim = 0 },
		{ .first_key = 1 * NR_KEYS, .claim = 1 << 3 },
		{ .first_key = 2 * NR_KEYS, .claim = 1 << 7 },
		{ .first_key = 3 * NR_KEYS, .claim = MN_QUOTA_OVERFLOW },
	};

	create(1000, 600, 50);
	take_all_room(&filler);
	RUN_THREADS(take_all_room, claimants);
	EXPECT_EQ(1000U, filler.granted);
	EXPECT_EQ(0U, claimants[0].granted);
	EXPECT_EQ(300U, claimants[1].granted);
	EXPECT_EQ(300U, claimants[2].granted);
	EXPECT_EQ(50U, claimants[3].granted);
}

#define STEADY_KEYS 64
#define ROUNDS 300

/* A thread's lock stands for its CPU having interrupts off. */
static struct prober {
	pthread_mutex_t in_probe;
	u64 lost;
} probers[NR_THREADS];

static u64 generation = 1, probed_generation;

static void wait_for_probes(void)
{
	for (int i = 1; i < NR_THREADS; i++) {
		pthread_mutex_lock(&probers[i].in_probe);
		pthread_mutex_unlock(&probers[i].in_probe);
	}
}

/* Removes the keys of past generations, as the module does with cohorts. */
static void reclaim(void)
{
	const u64 current = generation + 1;
	u32 picked[4096], nr = 0;

	WRITE_ONCE(generation, current);
	wait_for_probes();
	for (u32 index = 1; index <= mn_table_top(&table); index++) {
		const struct item *item = mn_table_peek(&table, index);

		if (item && item->key >> 32 && item->key >> 32 < current) {
			mn_table_unlink(&table, index);
			picked[nr++] = index;
		}
	}
	wait_for_probes();
	while (nr)
		mn_table_release(&table, picked[--nr]);
}

static void *probe_or_reclaim(void *data)
{
	struct prober *prober = data;

	for (u64 i = 0; READ_ONCE(generation) < ROUNDS; i++) {
		const u64 steady = i % STEADY_KEYS;

		/* Or else all rounds may be over before a probe has run. */
		if (prober == probers) {
			if (READ_ONCE(probed_generation) == generation)
				reclaim();
			else
				sched_yield();
			continue;
		}
		pthread_mutex_lock(&prober->in_probe);
		prober->lost += !intern(READ_ONCE(generation) << 32 | i % 97,
					0);
		prober->lost += mn_table_find(&table, &steady) != steady + 1;
		WRITE_ONCE(probed_generation, READ_ONCE(generation));
		pthread_mutex_unlock(&prober->in_probe);
		if (i % 50 == 0)
			sched_yield();
	}
	return NULL;
}

TEST(removal_disturbs_no_probe_and_frees_the_room)
{
	create(1000, 0, 0);
	for (u64 key = 0; key < STEADY_KEYS; key++)
		ASSERT_EQ(key + 1, intern(key, 0));
	for (int i = 0; i < NR_THREADS; i++)
		pthread_mutex_init(&probers[i].in_probe, NULL);

	RUN_THREADS(probe_or_reclaim, probers);
	reclaim();
	for (int i = 0; i < NR_THREADS; i++)
		EXPECT_EQ(0U, probers[i].lost);
	EXPECT_EQ(STEADY_KEYS, atomic_read(&table.used[MN_POOL_COMMON]));
	EXPECT_LT(STEADY_KEYS + 1U, mn_table_next_id());
}

TEST_HARNESS_MAIN
