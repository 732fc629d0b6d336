/* SPDX-License-Identifier: GPL-2.0 */
/* Variables with a fixed address. */
#ifndef MEMNODE_RESOLVE_TYPES_GLOBALS_H
#define MEMNODE_RESOLVE_TYPES_GLOBALS_H

#include "resolve/types/dwarf_types.h"
#include "resolve/types/finding.h"

/* @address is the one in the file. */
struct type_finding globals_find(struct dwarf_types *types, uint64_t address);

#endif
