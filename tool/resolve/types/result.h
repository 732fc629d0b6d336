/* SPDX-License-Identifier: GPL-2.0 */
/* The result of looking up the type at an address or of an access. */
#ifndef MEMNODE_RESOLVE_TYPES_RESULT_H
#define MEMNODE_RESOLVE_TYPES_RESULT_H

#include "model/type.h"
#include "model/typing.h"

struct type_result {
	enum type_cause cause; /* why there is no type; or 0 */
	struct type_place place;
	const char *variable; /* or NULL; valid while its file is open */
};

static inline struct type_result no_type(enum type_cause cause)
{
	return (struct type_result){ .cause = cause };
}

#endif
