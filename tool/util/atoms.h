/* SPDX-License-Identifier: GPL-2.0 */
/* One copy of each string and list, so that equal ones have equal addresses. */
#ifndef MEMNODE_UTIL_ATOMS_H
#define MEMNODE_UTIL_ATOMS_H

#include "util/hash.h"

struct atoms {
	struct hash_table table;
};

/* The result is valid UTF-8, as from text_valid(), or NULL if @raw is. */
const char *atom_text(struct atoms *atoms, const char *raw);

/* Takes @count results of atom_text(), and a NULL that ends the list. */
const char *const *atom_list(struct atoms *atoms, const char *const *items,
			     size_t count);

/* Frees all but the atoms, or NULLs, given to atom_keep() since the last call. */
void atom_keep(const char *atom);
void atoms_prune(struct atoms *atoms);

void atoms_free(struct atoms *atoms);

#endif
