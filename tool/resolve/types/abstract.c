// SPDX-License-Identifier: GPL-2.0
/*
 * The abstract domain of the data-flow analysis: arithmetic on partly known
 * values, and the join where two paths meet.
 */
#include "resolve/types/abstract.h"

static uint64_t gcd(uint64_t a, uint64_t b)
{
	return b ? gcd(b, a % b) : a;
}

static uint64_t magnitude(uint64_t number)
{
	return (int64_t)number < 0 ? -number : number;
}

struct abstract_value abstract_constant(int64_t number)
{
	return (struct abstract_value){ .offset = number };
}

struct abstract_value abstract_of_type(struct type *declared)
{
	struct type *real = declared ? type_real(declared) : NULL;
	struct abstract_value value = UNKNOWN_VALUE;

	if (real && real->kind == TYPE_POINTER && real->target->size) {
		value = abstract_address_of(real->target);
		value.single = false;
	}
	value.declared = declared;
	return value;
}

struct abstract_value abstract_address_of(struct type *object)
{
	type_complete(object);
	return (struct abstract_value){ .kind = ABSTRACT_POINTER,
					.single = true,
					.object = object };
}

struct abstract_value abstract_add(struct abstract_value a,
				   struct abstract_value b)
{
	if (b.kind != ABSTRACT_NUMBER)
		return a.kind == ABSTRACT_NUMBER ? abstract_add(b, a) :
						   UNKNOWN_VALUE;
	if (!b.offset && !b.stride)
		return a;

	a.offset = (uint64_t)a.offset + b.offset;
	a.stride = gcd(a.stride, b.stride);
	a.declared = NULL;
	return a;
}

struct abstract_value abstract_scale(struct abstract_value a, int64_t factor)
{
	if (factor == 1)
		return a;
	if (a.kind != ABSTRACT_NUMBER)
		a = UNKNOWN_VALUE;
	return (struct abstract_value){
		.offset = (uint64_t)a.offset * factor,
		.stride = a.stride * magnitude(factor),
	};
}

static bool is_null(const struct abstract_value *value)
{
	return value->kind == ABSTRACT_NUMBER && !value->offset &&
	       !value->stride;
}

static bool same_type(struct type *a, struct type *b)
{
	return a == b || (a && b && type_equal(a, b));
}

bool abstract_join(struct abstract_value *value,
		   const struct abstract_value *other)
{
	struct abstract_value old = *value;

	/* No access goes through a null pointer, so that path does not count. */
	if (is_null(other) && old.kind != ABSTRACT_NUMBER)
		return false;
	if (is_null(&old) && other->kind != ABSTRACT_NUMBER) {
		*value = *other;
		return true;
	}

	if (old.kind == other->kind && same_type(old.object, other->object)) {
		uint64_t apart =
			magnitude((uint64_t)old.offset - other->offset);

		value->stride = gcd(gcd(old.stride, other->stride), apart);
		value->single |= other->single;
	} else {
		*value = UNKNOWN_VALUE;
	}
	value->declared = same_type(old.declared, other->declared) ?
				  old.declared :
				  NULL;
	return value->kind != old.kind || value->stride != old.stride ||
	       value->single != old.single || value->declared != old.declared;
}

static bool is_array_with_stride(struct type *part,
				 uint64_t offset __attribute__((unused)),
				 void *stride)
{
	part = type_real(part);
	return part->kind == TYPE_ARRAY && part->target->size &&
	       !(*(uint64_t *)stride % part->target->size);
}

/*
 * The memory beside a struct may be a payload or a container. It counts as
 * another element only if the stride is a multiple of the struct's size.
 */
bool abstract_target(const struct abstract_value *pointer,
		     struct type_place *place)
{
	struct type *type = pointer->object;
	uint64_t stride = pointer->stride;
	int64_t size;

	if (pointer->kind != ABSTRACT_POINTER || (int64_t)type->size <= 0)
		return false;
	size = type->size;
	*place = (struct type_place){ type, pointer->offset, stride, 0 };

	if (pointer->offset >= 0 && type_covers(type, pointer->offset) &&
	    (!stride || type_any_part(type, pointer->offset,
				      is_array_with_stride, &stride)))
		return true;
	if (pointer->single || stride % size ||
	    (!stride && type_is_aggregate(type)))
		return false;

	place->offset = pointer->offset % size;
	if (pointer->offset % size < 0)
		place->offset += size;
	return type_is_aggregate(type) || !place->offset;
}

void state_init(struct abstract_state *state)
{
	for (size_t i = 0; i < NR_REGISTERS; i++)
		state->registers[i] = UNKNOWN_VALUE;
	state->nr_slots = 0;
}

static bool is_known(const struct abstract_value *value)
{
	return value->kind != ABSTRACT_NUMBER || value->stride != 1 ||
	       value->declared;
}

bool state_join(struct abstract_state *state,
		const struct abstract_state *other)
{
	bool changed = false;
	size_t kept = 0;

	for (size_t i = 0; i < NR_REGISTERS; i++)
		changed |= abstract_join(&state->registers[i],
					 &other->registers[i]);
	for (size_t i = 0; i < state->nr_slots; i++) {
		struct stack_slot slot = state->slots[i];
		struct abstract_value value = state_load(other, slot.offset,
							 slot.size);

		changed |= abstract_join(&slot.value, &value);
		if (is_known(&slot.value))
			state->slots[kept++] = slot;
	}
	state->nr_slots = kept;
	return changed;
}

struct abstract_value state_load(const struct abstract_state *state,
				 int64_t offset, uint32_t size)
{
	for (size_t i = 0; i < state->nr_slots; i++) {
		if (state->slots[i].offset == offset &&
		    state->slots[i].size == size)
			return state->slots[i].value;
	}
	return UNKNOWN_VALUE;
}

void state_store(struct abstract_state *state, struct stack_slot slot)
{
	size_t kept = 0;

	for (size_t i = 0; i < state->nr_slots; i++) {
		uint64_t apart = (uint64_t)slot.offset - state->slots[i].offset;

		if (apart >= state->slots[i].size && -apart >= slot.size)
			state->slots[kept++] = state->slots[i];
	}
	if (kept < MAX_SLOTS && is_known(&slot.value))
		state->slots[kept++] = slot;
	state->nr_slots = kept;
}
