/* SPDX-License-Identifier: GPL-2.0 */
/* A set of numbers that come in clusters. All zeros is an empty one. */
#ifndef MEMNODE_UTIL_NUMBER_SET_H
#define MEMNODE_UTIL_NUMBER_SET_H

#include "util/hash.h"

struct number_set {
	struct hash_table clusters;
};

/* Returns whether @number is new. */
bool number_set_add(struct number_set *set, uint64_t number);
bool number_set_has(const struct number_set *set, uint64_t number);
void number_set_free(struct number_set *set);

#endif
