/* SPDX-License-Identifier: GPL-2.0 */
/* A function, disassembled, with its frame and its variables at each step. */
#ifndef MEMNODE_RESOLVE_TYPES_ROUTINE_H
#define MEMNODE_RESOLVE_TYPES_ROUTINE_H

#include "resolve/types/dwarf_types.h"
#include "resolve/types/instruction.h"

#define NO_STEP SIZE_MAX

/* An executable file and what describes it. */
struct binary_view {
	Elf *elf;
	Dwarf_CFI *cfi; /* or NULL */
	struct dwarf_types *types;
};

/* Where DWARF has a variable, or a piece of one, for a range of code. */
struct variable_place {
	struct type *type;
	const char *name;
	int8_t base; /* a register, or FRAME_ADDRESS */
	bool in_memory; /* at @base + @offset; else that sum is its value */
	int64_t offset;
	uint64_t piece_offset, piece_size; /* in the variable */
};

struct step {
	struct instruction instruction;
	bool starts_block;
	bool in_jump_table;
	int8_t frame_register; /* plus @frame_offset is the CFA; or NO_REGISTER */
	int64_t frame_offset;
	uint32_t *places; /* indices of those that hold before it runs */
	size_t nr_places;
};

struct routine {
	uint64_t entry;
	struct step *steps; /* by address */
	size_t nr_steps;
	struct variable_place *places;
	size_t nr_places;
};

/* Code that cannot be read or decoded has no steps. */
void routine_load(struct routine *routine, const struct binary_view *binary,
		  Dwarf_Die *function);
void routine_free(struct routine *routine);

/* The first step at or after @address, which may be @routine->nr_steps. */
size_t routine_seek(const struct routine *routine, uint64_t address);

/* The step at exactly @address, or NO_STEP. */
size_t routine_find(const struct routine *routine, uint64_t address);

/* Where a direct jump or branch goes within the function, or NO_STEP. */
size_t routine_jump_target(const struct routine *routine,
			   const struct step *step);

#endif
