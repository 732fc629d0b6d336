// SPDX-License-Identifier: GPL-2.0
#include "resolve/types/content.h"

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

static uint64_t magnitude(uint64_t number)
{
	return (int64_t)number < 0 ? -number : number;
}

struct content content_constant(int64_t number)
{
	return (struct content){ .offset = number };
}

struct content content_of_type(struct type *declared)
{
	struct type *real = declared ? type_real(declared) : NULL;
	struct content content = UNKNOWN_CONTENT;

	if (real && real->kind == TYPE_POINTER && real->target->size) {
		content = content_address_of(real->target);
		content.single = false;
	}
	content.declared = declared;
	return content;
}

struct content content_address_of(struct type *object)
{
	type_complete(object);
	return (struct content){ .kind = CONTENT_POINTER,
				 .single = true,
				 .object = object };
}

struct content content_add(struct content a, struct content b)
{
	if (b.kind != CONTENT_NUMBER)
		return a.kind == CONTENT_NUMBER ? content_add(b, a) :
						  UNKNOWN_CONTENT;
	if (!b.offset && !b.stride)
		return a;

	a.offset = (uint64_t)a.offset + b.offset;
	a.stride = common_divisor(a.stride, b.stride);
	a.declared = NULL;
	return a;
}

struct content content_scale(struct content a, int64_t factor)
{
	if (factor == 1)
		return a;
	if (a.kind != CONTENT_NUMBER)
		a = UNKNOWN_CONTENT;
	return (struct content){
		.offset = (uint64_t)a.offset * factor,
		.stride = a.stride * magnitude(factor),
	};
}

static bool is_null(const struct content *content)
{
	return content->kind == CONTENT_NUMBER && !content->offset &&
	       !content->stride;
}

static bool same_type(struct type *a, struct type *b)
{
	return a == b || (a && b && type_equal(a, b));
}

bool content_merge(struct content *content, const struct content *other)
{
	struct content old = *content;

	/* No access goes through a null pointer, so that path does not count. */
	if (is_null(other) && old.kind != CONTENT_NUMBER)
		return false;
	if (is_null(&old) && other->kind != CONTENT_NUMBER) {
		*content = *other;
		return true;
	}

	if (old.kind == other->kind && same_type(old.object, other->object)) {
		uint64_t apart =
			magnitude((uint64_t)old.offset - other->offset);

		content->stride = common_divisor(
			common_divisor(old.stride, other->stride), apart);
		content->single |= other->single;
	} else {
		*content = UNKNOWN_CONTENT;
	}
	content->declared = same_type(old.declared, other->declared) ?
				    old.declared :
				    NULL;
	return content->kind != old.kind || content->stride != old.stride ||
	       content->single != old.single ||
	       content->declared != old.declared;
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
 * What lies beside a struct may be another of its kind, but as well a payload
 * or a container. Only a step of its size shows that there is an array.
 */
bool content_target(const struct content *pointer, struct type_place *place)
{
	struct type *type = pointer->object;
	uint64_t stride = pointer->stride;
	int64_t size;

	if (pointer->kind != CONTENT_POINTER || (int64_t)type->size <= 0)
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
