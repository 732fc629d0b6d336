// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/source_map.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "resolve/symbols/address_range.h"
#include "resolve/symbols/debug_files.h"
#include "util/alloc.h"

#define MAX_NESTING 128

struct unit_range {
	struct address_range range;
	Dwarf_Die unit;
};

/* The inlined calls that an address lies in, the outermost first. */
struct inline_chain {
	Dwarf_Die calls[MAX_NESTING];
	size_t count;
};

/* Skips code that the linker discarded, which it moves to address 0 or 1. */
static ptrdiff_t next_range(Dwarf_Die *die, ptrdiff_t cursor, Dwarf_Addr *base,
			    struct address_range *range)
{
	do
		cursor = dwarf_ranges(die, cursor, base, &range->start,
				      &range->end);
	while (cursor > 0 && (range->start <= 1 || range->start >= range->end));
	return cursor;
}

/* .debug_aranges would do the same, but clang does not emit it. */
static void index_units(struct source_map *map)
{
	struct unit_range entry;
	Dwarf_CU *unit = NULL;

	while (!dwarf_get_units(map->dwarf, unit, &unit, NULL, NULL,
				&entry.unit, NULL)) {
		ptrdiff_t cursor = 0;
		Dwarf_Addr base;

		while (entry.unit.addr &&
		       (cursor = next_range(&entry.unit, cursor, &base,
					    &entry.range)) > 0)
			*array_push(map->ranges, map->count) = entry;
	}
	if (map->count)
		qsort(map->ranges, map->count, sizeof(entry),
		      address_range_compare);
}

void source_map_load(struct source_map *map, Elf *elf, Elf *shared)
{
	*map = (struct source_map){};
	if (shared)
		map->shared = dwarf_begin_elf(shared, DWARF_C_READ, NULL);
	/* Left to itself, libdw would open whatever the link points at. */
	if (elf_needs_shared_dwarf(elf) && !map->shared)
		return;
	map->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!map->dwarf)
		return;
	if (map->shared)
		dwarf_setalt(map->dwarf, map->shared);
	index_units(map);
}

void source_map_free(struct source_map *map)
{
	free(map->ranges);
	dwarf_end(map->dwarf);
	dwarf_end(map->shared);
}

static bool covers(Dwarf_Die *die, uint64_t address)
{
	struct address_range range;
	ptrdiff_t cursor = 0;
	Dwarf_Addr base;

	while ((cursor = next_range(die, cursor, &base, &range)) > 0)
		if (range.start <= address && address < range.end)
			return true;
	return false;
}

/*
 * Scopes that do not cover the address are searched too: a lambda or an OpenMP
 * region is described within a function whose code lies elsewhere.
 */
static bool find_inlined_calls(Dwarf_Die *scope, uint64_t address,
			       unsigned int depth, struct inline_chain *chain)
{
	Dwarf_Die child;

	if (depth == MAX_NESTING || dwarf_child(scope, &child))
		return false;
	do {
		bool inlined = dwarf_tag(&child) == DW_TAG_inlined_subroutine;
		bool covered = covers(&child, address);

		if (inlined && !covered)
			continue;
		if (inlined)
			chain->calls[chain->count++] = child;
		if (find_inlined_calls(&child, address, depth + 1, chain) ||
		    covered)
			return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr(die, name, &attribute), &number))
		return 0;
	return number;
}

static const char *symbol_of(Dwarf_Die *function)
{
	const char *symbol = string_of(function, DW_AT_linkage_name);

	return symbol ? symbol : string_of(function, DW_AT_name);
}

static const char *calling_file(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Files *files;

	if (!dwarf_hasattr(call, DW_AT_call_file) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL,
			     NULL);
}

static bool is_system_header(const char *file)
{
	static const char *const directories[] = {
		"/usr/include/", "/include/c++/", "/lib/gcc/",
		"/lib64/gcc/",	 "/lib/clang/",	  "/lib64/clang/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++)
		if (strstr(file, directories[i]))
			return true;
	return false;
}

static char *full_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *directory =
		dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (file[0] == '/' || !directory || directory[0] != '/')
		return xstrcopy(file);
	return xformat("%s/%s", directory, file);
}

void source_map_find(const struct source_map *map, uint64_t address,
		     struct source_place *place)
{
	const struct unit_range *found = address_range_find(
		map->ranges, map->count, sizeof(*found), address);
	struct inline_chain chain = { .count = 0 };
	const char *file;
	Dwarf_Line *row;
	Dwarf_Die unit;
	int line = 0;

	*place = (struct source_place){};
	if (!found)
		return;
	unit = found->unit;
	row = dwarf_getsrc_die(&unit, address);
	file = dwarf_linesrc(row, NULL, NULL);
	dwarf_lineno(row, &line);
	find_inlined_calls(&unit, address, 0, &chain);
	while (chain.count && (!file || is_system_header(file))) {
		Dwarf_Die *call = &chain.calls[--chain.count];

		file = calling_file(&unit, call);
		line = number_of(call, DW_AT_call_line);
	}
	if (chain.count)
		place->inlined = symbol_of(&chain.calls[chain.count - 1]);
	if (file) {
		place->file = full_path(&unit, file);
		place->line = line;
	}
}
