/* SPDX-License-Identifier: GPL-2.0 */
/* One pass over a file's DWARF: its variables, functions and structs. */
#ifndef MEMNODE_RESOLVE_TYPES_DWARF_INDEX_H
#define MEMNODE_RESOLVE_TYPES_DWARF_INDEX_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "resolve/symbols/elf_file.h"
#include "util/hash.h"

/* A variable has only its start here, since its size takes its type. */
struct placed_die {
	struct address_range range;
	Dwarf_Die die;
};

struct named_die {
	const char *name;
	Dwarf_Die die;
	bool ambiguous; /* another struct of this name has another size */
};

struct dwarf_index {
	struct placed_die *variables, *functions;
	size_t nr_variables, nr_functions;
	struct hash_table tags, aliases;
	bool damaged; /* a part could not be read */
};

void dwarf_index_build(struct dwarf_index *index, Dwarf *dwarf);
void dwarf_index_free(struct dwarf_index *index);

/* The last variable to start at or before @address; or NULL. */
const struct placed_die *dwarf_index_variable(const struct dwarf_index *index,
					      uint64_t address);
const struct placed_die *dwarf_index_function(const struct dwarf_index *index,
					      uint64_t address);

/* The definition of a struct, class or union, or a typedef; or NULL. */
const Dwarf_Die *dwarf_index_tag(const struct dwarf_index *index,
				 const char *name);
const Dwarf_Die *dwarf_index_alias(const struct dwarf_index *index,
				   const char *name);

#endif
