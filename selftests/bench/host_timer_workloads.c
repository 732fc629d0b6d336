// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "host_timer_workloads.h"

#define WORDS (ARRAY_BYTES / sizeof(uint64_t))
#define SLOTS (ARRAY_BYTES / sizeof(struct slot))
#define ROUNDS (1 << 18)

struct slot {
	uint64_t key;
	uint64_t value;
};

static uint32_t indexes[ROUNDS];

static uint64_t next_random(uint64_t state)
{
	return state * 0xd1342543de82ef95 + 1;
}

static void fill_words(void *array)
{
	uint64_t *words = array, state = 0;

	for (size_t i = 0; i < WORDS; i++)
		words[i] = state = next_random(state);
	for (size_t i = 0; i < ROUNDS; i++)
		indexes[i] = (words[i] >> 32) % (WORDS / 2);
}

static uint64_t gather(const void *array, uint64_t seed)
{
	const uint64_t *words = array;
	uint64_t sum = 0;

	for (size_t i = 0; i < ROUNDS; i++) {
		seed = next_random(seed);
		sum += words[(seed >> 32) % WORDS];
	}
	return sum;
}

/* Compilers load these into the register that held the index. */
static uint64_t gather_indexed(const void *array, uint64_t seed)
{
	const int32_t *values = (const int32_t *)array + (seed >> 32) % WORDS;
	int64_t sum = 0;

	for (size_t i = 0; i < ROUNDS; i++)
		sum += values[indexes[i]];
	return sum;
}

static uint64_t scan(const void *array, uint64_t seed)
{
	const uint64_t *words = array;

	for (size_t i = 0; i < WORDS; i++)
		seed += words[i];
	return seed;
}

/* One field of records that are a cache line each. */
static uint64_t scan_records(const void *array, uint64_t seed)
{
	const uint64_t *words = array;
	uint64_t count = 0;

	for (size_t i = 0; i < WORDS; i += 8)
		count += words[i] < seed;
	return count;
}

/* The address is gone for good, so this shows the limit of the method. */
static uint64_t chase(const void *array, uint64_t seed)
{
	void *const *link = (void *const *)array + (seed >> 32) % WORDS;

	for (size_t i = 0; i < ROUNDS; i++)
		link = *link;
	return (uintptr_t)link;
}

static void fill_links(void *array)
{
	void **links = array;

	for (size_t i = 0; i < WORDS; i++)
		links[i] = &links[next_random(i) % WORDS];
}

static size_t home_of(uint64_t key)
{
	key *= 0x9fb21c651e98df25;
	key ^= key >> 32;
	return (key * 0x9fb21c651e98df25 >> 32) % SLOTS;
}

/* Open addressing, a quarter full. */
static void fill_table(void *array)
{
	struct slot *table = memset(array, 0, ARRAY_BYTES);

	for (uint64_t key = 1; key <= SLOTS / 4; key++) {
		size_t i = home_of(key);

		while (table[i].key)
			i = (i + 1) % SLOTS;
		table[i] = (struct slot){ key, ~key };
	}
}

static uint64_t look_up(const struct slot *table, uint64_t key)
{
	for (size_t i = home_of(key); table[i].key; i = (i + 1) % SLOTS)
		if (table[i].key == key)
			return table[i].value;
	return 0;
}

/* Half of the keys are there. */
static uint64_t probe(const void *array, uint64_t seed)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < ROUNDS; i++) {
		seed = next_random(seed);
		sum += look_up(array, (seed >> 32) % (SLOTS / 2) + 1);
	}
	return sum;
}

/* Looks at the home slot only, with a comparison that the CPU fuses. */
static uint64_t probe_fused(const void *array, uint64_t seed)
{
	const struct slot *table = array;
	uint64_t sum = 0;

	for (size_t i = 0; i < ROUNDS; i++) {
		const uint64_t key = (seed >> 32) % (SLOTS / 2) + 1;
		const struct slot *slot = &table[home_of(key)];

		if (slot->key == key)
			sum += slot->value;
		seed = next_random(seed);
	}
	return sum;
}

const struct workload workloads[] = {
	{ "gather", fill_words, gather, true },
	{ "gather-indexed", NULL, gather_indexed, true },
	{ "scan", NULL, scan, true },
	{ "scan-records", NULL, scan_records, true },
	{ "probe", fill_table, probe, true },
	{ "probe-fused", NULL, probe_fused, true },
	{ "chase", fill_links, chase, false },
	{}
};
