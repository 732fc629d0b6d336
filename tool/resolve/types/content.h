/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of the content of a register or a stack slot. */
#ifndef MEMNODE_RESOLVE_TYPES_CONTENT_H
#define MEMNODE_RESOLVE_TYPES_CONTENT_H

#include "model/type.h"

enum content_kind {
	CONTENT_NUMBER,
	CONTENT_POINTER, /* to @object */
	CONTENT_FRAME, /* an address, counted from the CFA */
};

/*
 * It is the start of something, plus @offset, plus an unknown multiple of
 * @stride. So a number with a stride of 1 is anything at all.
 */
struct content {
	enum content_kind kind;
	bool single; /* @object is known not to have neighbours of its type */
	struct type *object;
	int64_t offset;
	uint64_t stride;
	struct type *declared; /* its own type, if it is a variable or field */
};

#define UNKNOWN_CONTENT ((struct content){ .stride = 1 })

struct content content_constant(int64_t number);

/* A value of the scalar or pointer type @declared, which may be NULL. */
struct content content_of_type(struct type *declared);

/* The address of a variable. */
struct content content_address_of(struct type *object);

struct content content_add(struct content a, struct content b);
struct content content_scale(struct content a, int64_t factor);

/* Keeps what holds for @other too. Returns whether @content has changed. */
bool content_merge(struct content *content, const struct content *other);

/* Whether @pointer points into its object for certain, and if so where. */
bool content_target(const struct content *pointer, struct type_place *place);

#endif
