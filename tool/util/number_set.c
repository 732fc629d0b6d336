// SPDX-License-Identifier: GPL-2.0
/* A sparse bitmap: a hash table of fixed-size bitmaps. */
#include "util/number_set.h"

#include <stdlib.h>

#include "util/alloc.h"

#define CLUSTER_NUMBERS 4096

struct cluster {
	uint8_t bits[CLUSTER_NUMBERS / 8];
};

bool number_set_has(const struct number_set *set, uint64_t number)
{
	const struct cluster *cluster = hash_get(&set->clusters,
						 number / CLUSTER_NUMBERS);

	return cluster &&
	       (cluster->bits[number % CLUSTER_NUMBERS / 8] & BIT(number % 8));
}

bool number_set_add(struct number_set *set, uint64_t number)
{
	uint64_t index = number / CLUSTER_NUMBERS;
	struct cluster *cluster = hash_get(&set->clusters, index);
	uint8_t *byte;

	if (!cluster) {
		cluster = xzalloc(1, sizeof(*cluster));
		hash_put(&set->clusters, index, cluster);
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
