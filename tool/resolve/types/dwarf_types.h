/* SPDX-License-Identifier: GPL-2.0 */
/* The variables, functions and types in a file's DWARF. */
#ifndef MEMNODE_RESOLVE_TYPES_DWARF_TYPES_H
#define MEMNODE_RESOLVE_TYPES_DWARF_TYPES_H

#include "resolve/symbols/die.h"
#include "resolve/types/result.h"
#include "util/hash.h"

/* A variable's range has no end, since its size is known only from its type. */
struct placed_die {
	struct address_range range;
	Dwarf_Die die;
};

struct dwarf_types {
	struct type_pool *pool;
	struct placed_die *variables, *functions; /* by address */
	size_t nr_variables, nr_functions;
	struct hash_table tags, aliases; /* by name */
	struct hash_table converted; /* by DIE */
	bool damaged; /* a part could not be read */
};

void dwarf_types_load(struct dwarf_types *types, Dwarf *dwarf,
		      struct type_pool *pool);
void dwarf_types_free(struct dwarf_types *types);

/* Both take an address as the file has it. The first may return NULL. */
const struct placed_die *dwarf_types_function(const struct dwarf_types *types,
					      uint64_t address);
struct type_result dwarf_types_global(struct dwarf_types *types,
				      uint64_t address);

/* The type of a variable, or that a function returns. It is never NULL. */
struct type *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *die);

/* A complete struct or union, by a name as type_answers_to() takes it; or NULL. */
struct type *dwarf_types_find(struct dwarf_types *types, const char *name);

#endif
