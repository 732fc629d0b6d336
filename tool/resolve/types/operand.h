/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction's operands are, by DWARF and by what ran before. */
#ifndef MEMNODE_RESOLVE_TYPES_OPERAND_H
#define MEMNODE_RESOLVE_TYPES_OPERAND_H

#include "resolve/types/finding.h"
#include "resolve/types/machine.h"
#include "resolve/types/routine.h"

/* An instruction that is about to run. */
struct moment {
	const struct routine *routine;
	const struct step *step;
	struct dwarf_types *types;
	struct machine_state *state;
};

/* Corrects the state by what DWARF says that the registers hold. */
void moment_learn(const struct moment *moment);

struct content moment_register(const struct moment *moment, int8_t number);

/* The memory operand's address, and the type of what lies there. */
struct content moment_address(const struct moment *moment);
struct type_finding moment_access(const struct moment *moment);

#endif
