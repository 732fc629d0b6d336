/* SPDX-License-Identifier: GPL-2.0 */
/* Where a function's variables are, from DWARF's location lists. */
#ifndef MEMNODE_RESOLVE_TYPES_VARIABLES_H
#define MEMNODE_RESOLVE_TYPES_VARIABLES_H

#include "resolve/types/routine.h"

/* Tells each step of @routine its variables, those of inlined code included. */
void variables_load(struct routine *routine, struct dwarf_types *types,
		    Dwarf_Die *function);

#endif
