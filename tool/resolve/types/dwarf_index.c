// SPDX-License-Identifier: GPL-2.0
#include <stddef.h> /* hashtab.h needs it */

#include <dwarf.h>
#include <libiberty/hashtab.h>
#include <stdlib.h>
#include <string.h>

#include "resolve/types/dwarf_index.h"
#include "util/alloc.h"

#define MAX_NESTING 128
/* The linker moves what it discards to address 0 or 1. */
#define FIRST_ADDRESS 2

static bool static_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
	Dwarf_Attribute location, indexed;
	size_t length;
	Dwarf_Op *ops;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &length) || length != 1)
		return false;
	*address = ops[0].number;
	if (ops[0].atom == DW_OP_addrx || ops[0].atom == DW_OP_GNU_addr_index)
		return !dwarf_getlocation_attr(&location, ops, &indexed) &&
		       !dwarf_formaddr(&indexed, address);
	return ops[0].atom == DW_OP_addr;
}

static void add_variable(struct dwarf_index *index, Dwarf_Die *die)
{
	Dwarf_Addr address;

	if (static_address(die, &address) && address >= FIRST_ADDRESS)
		*array_push(index->variables, index->nr_variables) =
			(struct placed_die){ { address, UINT64_MAX }, *die };
}

static void add_function(struct dwarf_index *index, Dwarf_Die *die)
{
	struct placed_die entry = { .die = *die };
	ptrdiff_t cursor = 0;
	Dwarf_Addr base;

	while ((cursor = dwarf_ranges(die, cursor, &base, &entry.range.start,
				      &entry.range.end)) > 0) {
		if (entry.range.start >= FIRST_ADDRESS &&
		    entry.range.start < entry.range.end)
			*array_push(index->functions,
				    index->nr_functions) = entry;
	}
}

static bool has_name(const void *item, const void *name)
{
	return !strcmp(((const struct named_die *)item)->name, name);
}

static struct named_die *find_named(const struct hash_table *table,
				    const char *name)
{
	return hash_find(table, htab_hash_string(name), has_name, name);
}

static void add_named(struct hash_table *table, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	struct named_die *known;

	if (!name || dwarf_hasattr(die, DW_AT_declaration))
		return;
	known = find_named(table, name);
	if (known) {
		if (dwarf_bytesize(die) != dwarf_bytesize(&known->die))
			known->ambiguous = true;
		return;
	}
	known = xzalloc(1, sizeof(*known));
	*known = (struct named_die){ name, *die, false };
	hash_add(table, htab_hash_string(name), known);
}

/* Returns whether its children may be of interest too. */
static bool add_die(struct dwarf_index *index, Dwarf_Die *die, bool in_function)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_variable:
		add_variable(index, die);
		return false;
	case DW_TAG_subprogram:
		add_function(index, die);
		return true;
	case DW_TAG_typedef:
		add_named(&index->aliases, die);
		return false;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		add_named(&index->tags, die);
		/* The code of a lambda is described within its class. */
		return in_function;
	case DW_TAG_namespace:
	case DW_TAG_lexical_block:
		return true;
	case DW_TAG_invalid:
		index->damaged = true;
		return false;
	default:
		return false;
	}
}

static void walk(struct dwarf_index *index, Dwarf_Die *parent, bool in_function,
		 unsigned int depth)
{
	Dwarf_Die die;
	int end = depth < MAX_NESTING ? dwarf_child(parent, &die) : 1;

	in_function |= dwarf_tag(parent) == DW_TAG_subprogram;
	for (; !end; end = dwarf_siblingof(&die, &die)) {
		if (add_die(index, &die, in_function))
			walk(index, &die, in_function, depth + 1);
	}
	if (end < 0)
		index->damaged = true;
}

/* libdw cuts a unit short, without a word, where its section ends. */
static bool is_cut_short(Dwarf *dwarf, Dwarf_Die *unit)
{
	Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), next;
	Dwarf_Die last;

	return dwarf_tag(unit) == DW_TAG_compile_unit &&
	       (dwarf_nextcu(dwarf, start, &next, NULL, NULL, NULL, NULL) ||
		!dwarf_offdie(dwarf, next - 1, &last));
}

static void walk_units(struct dwarf_index *index, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int end;

	while (!(end = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die,
				       NULL))) {
		if (!die.addr || is_cut_short(dwarf, &die))
			index->damaged = true;
		if (die.addr)
			walk(index, &die, false, 0);
	}
	if (end < 0)
		index->damaged = true;
}

static void sort(struct placed_die *dies, size_t count)
{
	if (count)
		qsort(dies, count, sizeof(*dies), address_range_compare);
}

void dwarf_index_build(struct dwarf_index *index, Dwarf *dwarf)
{
	Dwarf *shared = dwarf_getalt(dwarf);

	*index = (struct dwarf_index){};
	walk_units(index, dwarf);
	if (shared)
		walk_units(index, shared);
	sort(index->variables, index->nr_variables);
	sort(index->functions, index->nr_functions);
}

void dwarf_index_free(struct dwarf_index *index)
{
	free(index->variables);
	free(index->functions);
	hash_free(&index->tags, free);
	hash_free(&index->aliases, free);
}

const struct placed_die *dwarf_index_variable(const struct dwarf_index *index,
					      uint64_t address)
{
	return address_range_find(index->variables, index->nr_variables,
				  sizeof(struct placed_die), address);
}

const struct placed_die *dwarf_index_function(const struct dwarf_index *index,
					      uint64_t address)
{
	return address_range_find(index->functions, index->nr_functions,
				  sizeof(struct placed_die), address);
}

const Dwarf_Die *dwarf_index_tag(const struct dwarf_index *index,
				 const char *name)
{
	const struct named_die *found = find_named(&index->tags, name);

	return found && !found->ambiguous ? &found->die : NULL;
}

const Dwarf_Die *dwarf_index_alias(const struct dwarf_index *index,
				   const char *name)
{
	const struct named_die *found = find_named(&index->aliases, name);

	return found ? &found->die : NULL;
}
