/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Data types, whether DWARF or BTF described them, and the field that lies at
 * an offset in one. Qualifiers are dropped.
 */
#ifndef MEMNODE_MODEL_TYPE_H
#define MEMNODE_MODEL_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Deeper nesting, and so any cycle in damaged input, is cut here. */
#define MAX_TYPE_DEPTH 64

enum type_kind {
	TYPE_OPAQUE, /* void, a function, or declared but never defined */
	TYPE_SCALAR,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_ALIAS,
	TYPE_STRUCT,
	TYPE_UNION,
};

struct member {
	char *name; /* NULL for an anonymous member or a base class */
	struct type *type;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit-field */
};

/* Members are read on demand, since pointers lead to most of a program. */
struct member_reader {
	void (*read)(void *source, void *handle, struct type *type);
	void *source;
	void *handle;
};

struct type {
	enum type_kind kind;
	char *name; /* as C spells it: "struct dentry", "u8[16]", "char *" */
	bool anonymous;
	uint64_t size;
	struct type *target; /* of a pointer, an array or an alias */
	uint64_t length; /* of an array; 0 if it is not known */

	/* Valid after type_complete(). */
	struct member *members;
	size_t nr_members;
	struct member_reader reader;
	bool completing;
};

/* It owns types, which so outlive their files. All zeros is an empty one. */
struct type_pool {
	struct type **types;
	size_t count;
};

/* All of these copy @name. */
struct type *type_opaque(struct type_pool *pool, const char *name);
struct type *type_scalar(struct type_pool *pool, const char *name,
			 uint64_t size);
struct type *type_pointer(struct type_pool *pool, struct type *target);
struct type *type_array(struct type_pool *pool, struct type *element,
			uint64_t length);
struct type *type_alias(struct type_pool *pool, const char *name,
			struct type *target);
void type_add_member(struct type *type, const char *name, struct member member);

/* A struct, union or enum, with @tag NULL or empty if it is anonymous. */
struct type *type_tagged(struct type_pool *pool, enum type_kind kind,
			 const char *keyword, const char *tag, uint64_t size);

void type_pool_free(struct type_pool *pool);

/* Reads the members of all that @type holds by value, while its file is open. */
void type_complete(struct type *type);

/* What @type is behind its aliases. */
struct type *type_real(struct type *type);
bool type_is_aggregate(struct type *type);

/* A struct goes by its tag if it has one; all else as it was declared. */
const char *type_label(struct type *type);

/* Each compilation unit has its own copy of a type, so this compares names. */
bool type_equal(struct type *a, struct type *b);

/* Whether a user means @type by @name, in which "struct" is optional. */
bool type_answers_to(struct type *type, const char *name);

/* The first byte that a member touches. */
uint64_t member_offset(const struct member *member);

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
