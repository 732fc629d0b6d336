// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/tally.h"

struct sum {
	struct tally_key key;
	uint64_t count;
};

static uint64_t hash_key(const struct tally_key *key)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(key->words); i++)
		hash = hash_mix(hash, key->words[i]);
	return hash;
}

static bool has_key(const void *item, const void *key)
{
	const struct sum *sum = item;

	return !memcmp(&sum->key, key, sizeof(sum->key));
}

void tally_add(struct hash_table *tally, struct tally_key key, uint64_t count)
{
	uint64_t hash = hash_key(&key);
	struct sum *sum = hash_find(tally, hash, has_key, &key);

	if (!sum) {
		sum = xzalloc(1, sizeof(*sum));
		sum->key = key;
		hash_add(tally, hash, sum);
	}
	sum->count += count;
}

uint64_t tally_get(const struct hash_table *tally, struct tally_key key)
{
	const struct sum *sum = hash_find(tally, hash_key(&key), has_key, &key);

	return sum ? sum->count : 0;
}

void tally_free(struct hash_table *tally)
{
	hash_free(tally, free);
}
