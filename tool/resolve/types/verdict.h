/* SPDX-License-Identifier: GPL-2.0 */
/* Picks one type among all that is claimed of an address. */
#ifndef MEMNODE_RESOLVE_TYPES_VERDICT_H
#define MEMNODE_RESOLVE_TYPES_VERDICT_H

#include "resolve/types/content.h"
#include "resolve/types/finding.h"

/* The least reliable first. */
enum claim_basis {
	BASIS_NONE,
	BASIS_TRACED, /* it follows from the instructions before */
	BASIS_DECLARED, /* DWARF says so */
};

/* All zeros is one that has heard no claim. */
struct verdict {
	enum claim_basis basis;
	struct content pointer;
	struct type_place place;
	const char *variable;
	bool disputed;
	bool missed; /* some claim had the address outside its type */
};

/* Declared claims must come first. @variable may be NULL. */
void verdict_hear(struct verdict *verdict, struct content pointer,
		  enum claim_basis basis, const char *variable);

struct type_finding verdict_finding(const struct verdict *verdict);

#endif
