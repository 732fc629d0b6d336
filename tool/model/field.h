/* SPDX-License-Identifier: GPL-2.0 */
/* From an offset in a type to the field that lies there. */
#ifndef MEMNODE_MODEL_FIELD_H
#define MEMNODE_MODEL_FIELD_H

#include "model/type.h"

/* Bytes of an object. Types must be complete for all that follows. */
struct type_place {
	struct type *type;
	uint64_t offset; /* plus an unknown multiple of @stride */
	uint64_t stride; /* 0 if @offset is exact */
	uint32_t size; /* 0 if it is not known */
};

struct found_field {
	/* In the element, if the place was in an array. */
	struct type_place place;
	char *path; /* to be freed; NULL in a scalar, or in padding */
};

void field_find(struct type_place place, struct found_field *found);

/* Whether @member of @parent covers @offset. A last array may run on. */
bool member_covers(const struct type *parent, const struct member *member,
		   uint64_t offset);

/* Whether @offset lies in @type, or in an array that runs on behind it. */
bool type_covers(struct type *type, uint64_t offset);

typedef bool part_test_fn(struct type *part, uint64_t offset, void *context);

/*
 * Calls @test for @type and for each member or element that lies at @offset,
 * outermost first and with the offset in it, until one call returns true.
 */
bool type_any_part(struct type *type, uint64_t offset, part_test_fn *test,
		   void *context);

/* The scalar or pointer of @size at @offset, unless a union leaves it open. */
struct type *type_leaf_at(struct type *type, uint64_t offset, uint32_t size);

#endif
