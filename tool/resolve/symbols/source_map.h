/* SPDX-License-Identifier: GPL-2.0 */
/* From an address to a file and line, through DWARF. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_SOURCE_MAP_H
#define MEMNODE_RESOLVE_SYMBOLS_SOURCE_MAP_H

#include <elfutils/libdw.h>
#include <stdint.h>

struct unit_range;

struct source_map {
	Dwarf *dwarf;
	Dwarf *shared;
	struct unit_range *ranges;
	size_t count;
};

struct source_place {
	char *file; /* for the caller to free */
	unsigned int line;
	const char *inlined; /* the symbol of the inlined function it is in */
};

/* The map is empty if @elf has no DWARF, or needs @shared and that is NULL. */
void source_map_load(struct source_map *map, Elf *elf, Elf *shared);
void source_map_free(struct source_map *map);

/*
 * Code inlined from a system header counts as the line that called it. What is
 * not known is NULL or 0.
 */
void source_map_find(const struct source_map *map, uint64_t address,
		     struct source_place *place);

#endif
