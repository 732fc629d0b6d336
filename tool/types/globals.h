/* SPDX-License-Identifier: GPL-2.0 */
/* Variables with a fixed address. */
#ifndef MEMNODE_TYPES_GLOBALS_H
#define MEMNODE_TYPES_GLOBALS_H

#include "types/dwarf_types.h"
#include "types/finding.h"

/* @address is the one in the file. */
struct type_finding globals_find(struct dwarf_types *types, uint64_t address);

#endif
