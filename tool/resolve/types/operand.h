/* SPDX-License-Identifier: GPL-2.0 */
/* The values and types of one instruction's operands. */
#ifndef MEMNODE_RESOLVE_TYPES_OPERAND_H
#define MEMNODE_RESOLVE_TYPES_OPERAND_H

#include "resolve/types/abstract.h"
#include "resolve/types/disassembly.h"

/* A program point: an instruction, and the state before it. */
struct point {
	const struct disassembly *code;
	const struct step *step;
	struct dwarf_types *types;
	struct abstract_state *state;
};

/* Corrects the state by what DWARF says that the registers hold. */
void point_apply_dwarf(const struct point *point);

struct abstract_value point_register(const struct point *point, int8_t number);

/* The memory operand's address, and the type of what lies there. */
struct abstract_value point_address(const struct point *point);
struct type_result point_access(const struct point *point);

#endif
