/* SPDX-License-Identifier: GPL-2.0 */
/* Sums by key. An empty struct hash_table is a tally of nothing. */
#ifndef MEMNODE_UTIL_TALLY_H
#define MEMNODE_UTIL_TALLY_H

#include "util/hash.h"

struct tally_key {
	uint64_t words[6];
};

#define TALLY_KEY(...) ((struct tally_key){ { __VA_ARGS__ } })

void tally_add(struct hash_table *tally, struct tally_key key, uint64_t count);
uint64_t tally_get(const struct hash_table *tally, struct tally_key key);
void tally_free(struct hash_table *tally);

#endif
