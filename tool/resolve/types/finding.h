/* SPDX-License-Identifier: GPL-2.0 */
/* The answer of one route. */
#ifndef MEMNODE_RESOLVE_TYPES_FINDING_H
#define MEMNODE_RESOLVE_TYPES_FINDING_H

#include "model/type.h"
#include "model/typing.h"

struct type_finding {
	enum type_cause cause;
	/* The rest holds if there is no cause. */
	struct type_place place;
	const char *variable; /* or NULL; it lasts while its file is open */
};

#endif
