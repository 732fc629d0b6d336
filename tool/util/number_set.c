// SPDX-License-Identifier: GPL-2.0
#include "util/number_set.h"

#include <stdlib.h>

#include "util/alloc.h"

#define CLUSTER_NUMBERS 4096

struct cluster {
	uint64_t index;
	uint8_t bits[CLUSTER_NUMBERS / 8];
};

static bool has_index(const void *item, const void *key)
{
	return ((const struct cluster *)item)->index == *(const uint64_t *)key;
}

bool number_set_add(struct number_set *set, uint64_t number)
{
	uint64_t index = number / CLUSTER_NUMBERS, hash = hash_mix(0, index);
	struct cluster *cluster = hash_find(&set->clusters, hash, has_index,
					    &index);
	uint8_t *byte;

	if (!cluster) {
		cluster = xzalloc(1, sizeof(*cluster));
		cluster->index = index;
		hash_add(&set->clusters, hash, cluster);
	}
	byte = &cluster->bits[number % CLUSTER_NUMBERS / 8];
	if (*byte & BIT(number % 8))
		return false;
	*byte |= BIT(number % 8);
	return true;
}

void number_set_free(struct number_set *set)
{
	hash_free(&set->clusters, free);
}
