/* SPDX-License-Identifier: GPL-2.0 */
/* What one field of a row holds. */
#ifndef MEMNODE_MODEL_VALUE_H
#define MEMNODE_MODEL_VALUE_H

#include <stdbool.h>
#include <stdint.h>

enum value_type {
	VALUE_NULL,
	VALUE_NUMBER,
	VALUE_HEX,
	VALUE_TIME,
	VALUE_TEXT,
	VALUE_LIST,
};

/*
 * Text and lists are atoms or constants, so two values of one field are equal
 * if their types and identities are. All zeros is null.
 */
struct value {
	enum value_type type;
	union {
		uint64_t number; /* for VALUE_TIME, in nanoseconds */
		const char *text;
		const char *const *list; /* ends with NULL */
	};
};

static inline struct value number_value(uint64_t number)
{
	return (struct value){ .type = VALUE_NUMBER, .number = number };
}

static inline struct value hex_value(uint64_t number)
{
	return (struct value){ .type = VALUE_HEX, .number = number };
}

static inline struct value time_value(uint64_t nanoseconds)
{
	return (struct value){ .type = VALUE_TIME, .number = nanoseconds };
}

static inline struct value text_value(const char *text)
{
	return (struct value){ text ? VALUE_TEXT : VALUE_NULL, .text = text };
}

static inline struct value list_value(const char *const *list)
{
	return (struct value){ list ? VALUE_LIST : VALUE_NULL, .list = list };
}

static inline uint64_t value_identity(struct value value)
{
	switch (value.type) {
	case VALUE_NULL:
		return 0;
	case VALUE_TEXT:
		return (uintptr_t)value.text;
	case VALUE_LIST:
		return (uintptr_t)value.list;
	default:
		return value.number;
	}
}

static inline bool values_equal(struct value a, struct value b)
{
	return a.type == b.type && value_identity(a) == value_identity(b);
}

#endif
