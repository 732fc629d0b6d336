/* SPDX-License-Identifier: GPL-2.0 */
/* The data type of an access, how it was found, or why there is none. */
#ifndef MEMNODE_MODEL_TYPING_H
#define MEMNODE_MODEL_TYPING_H

#include "model/type.h"
#include "model/value.h"
#include "util/alloc.h"

enum type_route {
	ROUTE_GLOBAL,
	ROUTE_SLAB,
	ROUTE_INSTRUCTION,
	NR_ROUTES,
};

enum type_cause {
	CAUSE_NONE,
	CAUSE_OVERFLOW,
	CAUSE_NO_CODE,
	CAUSE_UNREADABLE,
	CAUSE_NO_DEBUG_INFO,
	CAUSE_WRONG_DEBUG_FILE,
	CAUSE_DAMAGED_DEBUG_INFO,
	CAUSE_NO_FUNCTION,
	CAUSE_NO_OPERAND,
	CAUSE_NO_VARIABLE,
	CAUSE_OUTSIDE_TYPE,
	CAUSE_AMBIGUOUS,
	CAUSE_STACK_TEMPORARY,
	CAUSE_UNNAMED_STATIC,
	CAUSE_THREAD_LOCAL,
	CAUSE_NO_BTF,
	CAUSE_MERGED_CACHE,
	CAUSE_KMALLOC_CACHE,
	CAUSE_UNKNOWN_CACHE,
	CAUSE_NO_KERNEL_DEBUG_INFO,
	CAUSE_MODULE_CODE,
	NR_TYPE_CAUSES,
};

struct type_cause_text {
	const char *name;
	const char *meaning;
	const char *remedy; /* NULL if there is none */
};

extern const char *const type_routes[NR_ROUTES];
extern const struct type_cause_text type_causes[NR_TYPE_CAUSES];

struct row;

/* Strings are atoms. All zeros is one that was not asked for. */
struct typing {
	const char *type; /* NULL for @cause */
	const char *field; /* NULL in a scalar, or in padding */
	const char *variable; /* if it is a global or on the stack */
	struct type_place place;
	enum type_route route;
	enum type_cause cause;
	const char *problem; /* what is wrong with a file, and the remedy */
	const char *file; /* of the code, also in the kernel */
	uint32_t line;
};

/* Of the samples that have an address. */
struct type_summary {
	uint64_t samples, resolved;
	uint64_t by_route[NR_ROUTES];
	uint64_t by_cause[NR_TYPE_CAUSES];
	struct strings problems;
};

void type_summary_add(struct type_summary *summary, const struct row *row);

const char *type_route_name(uint32_t route);
const char *type_cause_name(uint32_t cause);

#endif
