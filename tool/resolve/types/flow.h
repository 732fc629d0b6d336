/* SPDX-License-Identifier: GPL-2.0 */
/* Follows pointers through a function, to type each of its accesses. */
#ifndef MEMNODE_RESOLVE_TYPES_FLOW_H
#define MEMNODE_RESOLVE_TYPES_FLOW_H

#include "resolve/types/finding.h"
#include "resolve/types/routine.h"

struct typed_access {
	struct address_range range; /* of the instruction */
	struct type_finding finding;
	bool pushes; /* its operand is what it loads; a store goes to the stack */
};

struct typed_function {
	struct typed_access *accesses; /* by address */
	size_t count;
};

void flow_analyze(struct typed_function *result,
		  const struct binary_view *binary, Dwarf_Die *function);

#endif
