/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The remote accesses that any program makes, however well it is placed: to the
 * kernel's data, and to the constants of libraries that another node has cached.
 */
#ifndef MEMNODE_ANALYSIS_BACKGROUND_H
#define MEMNODE_ANALYSIS_BACKGROUND_H

#include "model/snapshot.h"

/* Tallies of samples. All zeros is an empty one. */
struct background {
	struct hash_table by_site, by_function; /* the remote ones */
	struct hash_table by_program; /* the local ones, and the remote */
};

/* Takes each row of samples that has a home. */
void background_add(struct background *background, const struct row *row);

/* Judges a remote row, among @total samples. */
bool background_has(const struct background *background, const struct row *row,
		    uint64_t total);

void background_free(struct background *background);

#endif
