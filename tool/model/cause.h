/* SPDX-License-Identifier: GPL-2.0 */
/* How an access got its type, or why it has none. */
#ifndef MEMNODE_MODEL_CAUSE_H
#define MEMNODE_MODEL_CAUSE_H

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

struct cause_terms {
	const char *name;
	const char *meaning;
	const char *remedy; /* NULL if there is none */
};

extern const char *const type_routes[NR_ROUTES];
extern const struct cause_terms type_causes[NR_TYPE_CAUSES];

#endif
