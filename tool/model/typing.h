/* SPDX-License-Identifier: GPL-2.0 */
/* The data type of an access, and how many accesses have one. */
#ifndef MEMNODE_MODEL_TYPING_H
#define MEMNODE_MODEL_TYPING_H

#include "model/value.h"
#include "model/cause.h"
#include "model/field.h"
#include "util/strings.h"

struct access;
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

/* The fields of the keys "type" and "field". */
struct value typing_type(const struct row *row);
struct value typing_cause(const struct row *row);
struct value typing_field(const struct row *row);
struct value typing_offset(const struct row *row);
struct value typing_variable(const struct row *row);
char *typing_describe_type(const struct row *row);
char *typing_describe_field(const struct row *row);

#endif
