/* SPDX-License-Identifier: GPL-2.0 */
/* Types from DWARF. */
#ifndef MEMNODE_RESOLVE_TYPES_DWARF_TYPES_H
#define MEMNODE_RESOLVE_TYPES_DWARF_TYPES_H

#include "resolve/types/dwarf_index.h"
#include "model/type.h"

/* Set the first two, and zero the rest. */
struct dwarf_types {
	const struct dwarf_index *index;
	struct type_pool *pool;
	struct hash_table converted;
};

void dwarf_types_free(struct dwarf_types *types);

/* The type of a variable, or that a function returns. It is never NULL. */
struct type *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *die);

/* A complete struct or union, by a name as type_answers_to() takes it; or NULL. */
struct type *dwarf_types_find(struct dwarf_types *types, const char *name);

#endif
