/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of the values in registers and on the stack. */
#ifndef MEMNODE_RESOLVE_TYPES_ABSTRACT_H
#define MEMNODE_RESOLVE_TYPES_ABSTRACT_H

#include "model/type.h"
#include "resolve/types/instruction.h"

enum abstract_kind {
	ABSTRACT_NUMBER,
	ABSTRACT_POINTER, /* to @object */
	ABSTRACT_FRAME, /* an address, counted from the CFA */
};

/*
 * The value is a base, plus @offset, plus an unknown multiple of @stride. The
 * base is 0, the object or the CFA. So a number with a stride of 1 is unknown.
 */
struct abstract_value {
	enum abstract_kind kind;
	bool single; /* @object is not an element of an array */
	struct type *object;
	int64_t offset;
	uint64_t stride;
	struct type *declared; /* its own type, if it is a variable or field */
};

#define UNKNOWN_VALUE ((struct abstract_value){ .stride = 1 })

struct abstract_value abstract_constant(int64_t number);

/* A value of the scalar or pointer type @declared, which may be NULL. */
struct abstract_value abstract_of_type(struct type *declared);

/* The address of a variable. */
struct abstract_value abstract_address_of(struct type *object);

struct abstract_value abstract_add(struct abstract_value a,
				   struct abstract_value b);
struct abstract_value abstract_scale(struct abstract_value a, int64_t factor);

/* Keeps only what is also true of @other. Returns whether that changed it. */
bool abstract_join(struct abstract_value *value,
		   const struct abstract_value *other);

/* Whether @pointer points into its object for certain, and if so where. */
bool abstract_target(const struct abstract_value *pointer,
		     struct type_place *place);

#define MAX_SLOTS 32

struct stack_slot {
	int64_t offset; /* from the CFA */
	uint32_t size;
	struct abstract_value value;
};

/* The registers and the stack before an instruction. */
struct abstract_state {
	struct abstract_value registers[NR_REGISTERS];
	struct stack_slot slots[MAX_SLOTS];
	size_t nr_slots;
};

/* Makes everything unknown. */
void state_init(struct abstract_state *state);

/* Joins each register and slot. Returns whether @state has changed. */
bool state_join(struct abstract_state *state,
		const struct abstract_state *other);

struct abstract_value state_load(const struct abstract_state *state,
				 int64_t offset, uint32_t size);
void state_store(struct abstract_state *state, struct stack_slot slot);

#endif
