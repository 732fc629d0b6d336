/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one description of the fields of rows, and of the names that rows refer
 * to. Netlink decoding, captures, merging, thinning, pruning and copying are all
 * loops over it.
 */
#ifndef MEMNODE_MODEL_SCHEMA_H
#define MEMNODE_MODEL_SCHEMA_H

#include <stddef.h>

#include "model/row.h"

enum field_type {
	FT_LOCAL, /* left to the code that owns it */
	FT_INTEGER, /* of any size, or a bool; blank is 0 */
	FT_NODE, /* blank is NO_NODE */
	FT_VALUE, /* a struct value that holds a number; blank is null */
	FT_WORD, /* an enum that captures store by @word; blank is 0 */
	FT_NAME, /* a pointer to a @target; blank is as in names_blanks() */
	FT_PARENT, /* a pointer to a name of the same kind, or NULL */

	/* Only in placements. */
	FT_TEXT, /* from placement_string(), or NULL */
	FT_SPREAD,
	FT_ARRAY, /* of @item, from array_push() */
};

/* What becomes of a field when rows are merged. */
enum field_role {
	ROLE_KEY, /* rows that differ in it stay apart */
	ROLE_SUM,
	ROLE_INFO, /* the first row's stays, unless row_add() knows better */

	/* Only in placements, whose intervals are merged in order. */
	ROLE_LAST,
	ROLE_MIN,
	ROLE_MAX,
	ROLE_JOIN, /* an array, whose items are merged by their keys */
};

enum attr_type {
	ATTR_NONE,
	ATTR_U32,
	ATTR_U64,
	ATTR_STRING,
};

/**
 * struct field_desc - one member of a struct
 * @type: what it holds
 * @offset: in the struct, in bytes
 * @size: in bytes
 * @in_access: the struct is not the row, but its struct access
 * @value_type: for FT_VALUE
 * @target: for FT_NAME and FT_PARENT
 * @item: for FT_ARRAY
 * @length_offset: for FT_ARRAY, that of the size_t that counts its items
 * @optional: this FT_NAME is NULL rather than a blank name
 * @pruned: this string is one of the names' owner_atoms
 * @count: for an enum, the number of values that this release knows
 * @fallback: stands in for any other value
 * @word: gives the text of a number, for FT_WORD or for a string that the
 *	module sends as a number
 * @tag: its number in a capture's record, which must never be reused; or 0
 * @attr: the netlink attribute that the module sends it in, or 0
 * @attr_type: the type of that
 * @only_if: for which rows @attr means this field; it may read earlier fields
 * @keys: it has a value only for a hold with any of these enum memnode_key; 0
 *	if that does not depend on keys
 * @role: when rows are merged
 * @identity: if set, rows stay apart by its result, whatever @role is
 * @is_known: for ROLE_LAST, whether an object has this field; by default, if it
 *	is not blank
 */
struct field_desc {
	enum field_type type;
	uint32_t offset, size;
	bool in_access;
	enum value_type value_type;
	enum name_kind target;
	const struct schema *item;
	uint32_t length_offset;
	bool optional, pruned;
	uint32_t count, fallback;
	const char *(*word)(uint32_t number);

	uint32_t tag;
	enum memnode_attr attr;
	enum attr_type attr_type;
	bool (*only_if)(const struct row *row);
	uint32_t keys;
	enum field_role role;
	uint64_t (*identity)(const struct row *row);
	bool (*is_known)(const void *object);
};

struct schema {
	size_t size; /* of the struct */
	const struct field_desc *fields;
	size_t nr_fields;
};

/* clang-format off */
/* Describes a member of the struct that the macro OF names. */
#define FIELD(member, kind, capture_tag, ...) {					\
	FIELD_IS_##kind,							\
	.offset = offsetof(OF, member),						\
	.size = sizeof(typeof(((OF *)0)->member)),				\
	.in_access = __builtin_types_compatible_p(OF, struct access),		\
	.tag = (capture_tag), __VA_ARGS__ }

#define FIELD_IS_LOCAL		.type = FT_LOCAL
#define FIELD_IS_INTEGER	.type = FT_INTEGER
#define FIELD_IS_NODE		.type = FT_NODE
#define FIELD_IS_NUMBER		.type = FT_VALUE, .value_type = VALUE_NUMBER
#define FIELD_IS_HEX		.type = FT_VALUE, .value_type = VALUE_HEX
#define FIELD_IS_TIME		.type = FT_VALUE, .value_type = VALUE_TIME
#define FIELD_IS_WORD		.type = FT_WORD
#define FIELD_IS_STRING		.type = FT_NAME, .target = NAME_STRING
#define FIELD_IS_NAME(kind)	.type = FT_NAME, .target = NAME_##kind
#define FIELD_IS_PARENT(kind)	.type = FT_PARENT, .target = NAME_##kind
#define FIELD_IS_TEXT		.type = FT_TEXT
#define FIELD_IS_SPREAD		.type = FT_SPREAD
#define FIELD_IS_ARRAY(schema, length) \
	.type = FT_ARRAY, .item = &(schema), .length_offset = offsetof(OF, length)

#define SCHEMA(type, fields)	{ sizeof(struct type), fields, ARRAY_SIZE(fields) }
/* clang-format on */

#define for_each_field(field, schema)                             \
	for (const struct field_desc *(field) = (schema)->fields; \
	     (field) < (schema)->fields + (schema)->nr_fields; (field)++)

/* Both describe a struct row: of pages or slab objects, or of accesses. */
extern const struct schema row_schema, access_schema;

/* Strings, lists and types have no fields here. */
extern const struct schema name_schemas[NR_NAME_KINDS];

static inline const struct schema *schema_of_row(const struct row *row)
{
	return row->access ? &access_schema : &row_schema;
}

/* Like strchr(), it leaves constness to the caller. */
static inline void *field_at(const struct field_desc *field, const void *object)
{
	/* Only the schema of a row has such fields. */
	if (field->in_access)
		/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
		object = ((const struct row *)object)->access;
	return (char *)object + field->offset;
}

static inline bool field_is_name(const struct field_desc *field)
{
	return field->type == FT_NAME || field->type == FT_PARENT;
}

/* For such fields. */
static inline void **field_name(const struct field_desc *field,
				const void *object)
{
	return field_at(field, object);
}

/* For the others. Returns whether the field is not blank. */
static inline bool field_load(const struct field_desc *field,
			      const void *object, uint64_t *number)
{
	const void *member = field_at(field, object);
	const struct value *value = member;

	if (field->type == FT_VALUE) {
		*number = value->number;
		return value->type != VALUE_NULL;
	}
	if (field->size == sizeof(bool))
		*number = *(const bool *)member;
	else if (field->size == sizeof(uint32_t))
		*number = *(const uint32_t *)member;
	else
		*number = *(const uint64_t *)member;
	return *number != (field->type == FT_NODE ? (uint32_t)NO_NODE : 0);
}

/* Returns false if @number, which need not be trusted, does not fit. */
static inline bool field_store(const struct field_desc *field, void *object,
			       uint64_t number)
{
	void *member = field_at(field, object);

	if (field->type == FT_VALUE) {
		*(struct value *)member = (struct value){ field->value_type,
							  .number = number };
		return true;
	}
	if (field->size == sizeof(uint64_t)) {
		*(uint64_t *)member = number;
		return true;
	}
	if (field->size == sizeof(bool)) {
		*(bool *)member = number;
		return number <= 1;
	}
	if (number > (field->type == FT_NODE ? MAX_NODES - 1 : UINT32_MAX))
		return false;
	if (field->count && number >= field->count)
		number = field->fallback;
	*(uint32_t *)member = (uint32_t)number;
	return true;
}

/* Makes all but the FT_LOCAL fields blank. @blanks is from names_blanks(). */
void schema_clear(const struct schema *schema, void *object,
		  void *const *blanks);

/* The same for a row, also for the fields that its accesses do not use. */
void row_clear(struct row *row, void *const *blanks);

/* Only for those of its fields that a hold with @keys would not have. */
void row_clear_unrecorded(struct row *row, uint32_t keys, void *const *blanks);

/* By the fields that keep rows apart. */
uint64_t row_hash(const struct row *row);
bool rows_equal(const struct row *a, const struct row *b);
bool codes_equal(const struct code *a, const struct code *b);
bool regions_equal(const struct region *a, const struct region *b);

/* Adds the ROLE_SUM fields of @row to those of an equal row. */
void row_add_sums(struct row *sum, const struct row *row);

#endif
