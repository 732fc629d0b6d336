/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for reading DWARF's debugging information entries. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_DIE_H
#define MEMNODE_RESOLVE_SYMBOLS_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "resolve/symbols/elf_file.h"

/* Bounds the recursion in a corrupt file. */
#define MAX_NESTING 128

/* The linker moves what it discards to address 0 or 1. */
#define FIRST_ADDRESS 2

/* Ends early if the DWARF is corrupt. */
#define for_each_child(child, parent)                      \
	for (int end_ = dwarf_child(parent, child); !end_; \
	     end_ = dwarf_siblingof(child, child))

/* Iterates over the ranges of a DIE's code. Set only @die at first. */
struct range_cursor {
	Dwarf_Die *die;
	struct address_range range;
	ptrdiff_t offset;
	Dwarf_Addr base;
};

/* Skips ranges that are empty or discarded. Returns false at the end. */
static inline bool range_next(struct range_cursor *cursor)
{
	struct address_range *range = &cursor->range;

	do
		cursor->offset = dwarf_ranges(cursor->die, cursor->offset,
					      &cursor->base, &range->start,
					      &range->end);
	while (cursor->offset > 0 &&
	       (range->start < FIRST_ADDRESS || range->start >= range->end));
	return cursor->offset > 0;
}

/* Leaves *@number alone and returns false if @die lacks the attribute. */
static inline bool die_number(Dwarf_Die *die, unsigned int name,
			      Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

#endif
