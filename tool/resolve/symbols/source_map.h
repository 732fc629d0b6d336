/* SPDX-License-Identifier: GPL-2.0 */
/* From an address to a file and line, through DWARF. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_SOURCE_MAP_H
#define MEMNODE_RESOLVE_SYMBOLS_SOURCE_MAP_H

#include <elfutils/libdw.h>
#include <stdint.h>

struct unit_range;

/* All zeros is an empty one. */
struct source_map {
	struct unit_range *ranges;
	size_t count;
};

struct source_place {
	char *file; /* for the caller to free */
	unsigned int line;
	const char *inlined; /* the symbol of the inlined function it is in */
};

/* Fills an empty map. @dwarf must outlive it. */
void source_map_load(struct source_map *map, Dwarf *dwarf);
void source_map_free(struct source_map *map);

/* The file that the line table has for @address, or NULL. */
const char *source_map_line(const struct source_map *map, uint64_t address,
			    unsigned int *line);

/*
 * Code inlined from a system header counts as the line that called it. What is
 * not known is NULL or 0.
 */
void source_map_find(const struct source_map *map, uint64_t address,
		     struct source_place *place);

#endif
