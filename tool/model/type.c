// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "model/type.h"
#include "util/alloc.h"

#define POINTER_BYTES 8

/* Takes over @name. */
static struct type *add_type(struct type_pool *pool, enum type_kind kind,
			     char *name, uint64_t size, struct type *target)
{
	struct type *type = xzalloc(1, sizeof(*type));

	type->kind = kind;
	type->name = name;
	type->size = size;
	type->target = target;
	*array_push(pool->types, pool->count) = type;
	return type;
}

struct type *type_opaque(struct type_pool *pool, const char *name)
{
	return add_type(pool, TYPE_OPAQUE, xstrcopy(name), 0, NULL);
}

struct type *type_scalar(struct type_pool *pool, const char *name,
			 uint64_t size)
{
	return add_type(pool, TYPE_SCALAR, xstrcopy(name), size, NULL);
}

struct type *type_pointer(struct type_pool *pool, struct type *target)
{
	char *name = xformat("%s%s*", target->name,
			     target->kind == TYPE_POINTER ? "" : " ");

	return add_type(pool, TYPE_POINTER, name, POINTER_BYTES, target);
}

struct type *type_array(struct type_pool *pool, struct type *element,
			uint64_t length)
{
	const struct type *innermost = element;
	struct type *type;
	int stem;

	while (innermost->kind == TYPE_ARRAY)
		innermost = innermost->target;
	stem = strlen(innermost->name);

	/* A precision of 0 prints nothing for a length of 0. */
	type = add_type(pool, TYPE_ARRAY,
			xformat("%.*s[%.0" PRIu64 "]%s", stem, element->name,
				length, element->name + stem),
			element->size * length, element);
	type->length = length;
	return type;
}

struct type *type_alias(struct type_pool *pool, const char *name,
			struct type *target)
{
	return add_type(pool, TYPE_ALIAS, xstrcopy(name), target->size, target);
}

struct type *type_tagged(struct type_pool *pool, enum type_kind kind,
			 const char *keyword, const char *tag, uint64_t size)
{
	bool anonymous = !tag || !tag[0];
	char *name = xformat("%s %s", keyword, anonymous ? "{...}" : tag);
	struct type *type = add_type(pool, kind, name, size, NULL);

	type->anonymous = anonymous;
	return type;
}

void type_add_member(struct type *type, const char *name, struct member member)
{
	member.name = name && name[0] ? xstrcopy(name) : NULL;
	*array_push(type->members, type->nr_members) = member;
}

void type_pool_free(struct type_pool *pool)
{
	for (size_t i = 0; i < pool->count; i++) {
		struct type *type = pool->types[i];

		for (size_t m = 0; m < type->nr_members; m++)
			free(type->members[m].name);
		free(type->members);
		free(type->name);
		free(type);
	}
	free(pool->types);
	*pool = (struct type_pool){};
}

static struct type *held_by_value(struct type *type)
{
	while (type->kind == TYPE_ALIAS || type->kind == TYPE_ARRAY)
		type = type->target;
	return type;
}

/* Drops a member that holds its own parent, which only damaged input has. */
static void complete(struct type *type, unsigned int depth)
{
	struct member_reader reader = type->reader;
	size_t kept = 0;

	if (!reader.read)
		return;
	type->reader = (struct member_reader){};
	if (depth < MAX_TYPE_DEPTH)
		reader.read(reader.source, reader.handle, type);

	type->completing = true;
	for (size_t i = 0; i < type->nr_members; i++) {
		struct type *held = held_by_value(type->members[i].type);

		if (held->completing) {
			free(type->members[i].name);
			continue;
		}
		complete(held, depth + 1);
		type->members[kept++] = type->members[i];
	}
	type->nr_members = kept;
	type->completing = false;
}

void type_complete(struct type *type)
{
	complete(held_by_value(type), 0);
}

struct type *type_real(struct type *type)
{
	while (type->kind == TYPE_ALIAS)
		type = type->target;
	return type;
}

bool type_is_aggregate(struct type *type)
{
	enum type_kind kind = type_real(type)->kind;

	return kind == TYPE_STRUCT || kind == TYPE_UNION;
}

const char *type_label(struct type *type)
{
	struct type *real = type_real(type);

	if (!type_is_aggregate(real))
		return type->name;
	if (!real->anonymous)
		return real->name;
	while (type->kind == TYPE_ALIAS && type->target != real)
		type = type->target;
	return type->name;
}

bool type_equal(struct type *a, struct type *b)
{
	if (type_real(a) == type_real(b))
		return true;
	if (a->size != b->size)
		return false;
	if (type_is_aggregate(a))
		return !strcmp(type_label(a), type_label(b));
	return !strcmp(type_real(a)->name, type_real(b)->name);
}

bool type_answers_to(struct type *type, const char *name)
{
	if (!type_is_aggregate(type))
		return false;
	for (; type->kind == TYPE_ALIAS; type = type->target) {
		if (!strcmp(type->name, name))
			return true;
	}
	return !strcmp(type->name, name) ||
	       !strcmp(strchr(type->name, ' ') + 1, name);
}

uint64_t member_offset(const struct member *member)
{
	return member->bit_offset / CHAR_BIT;
}

uint64_t member_size(const struct member *member)
{
	uint64_t bits = member->bit_offset % CHAR_BIT + member->bit_size;

	if (!member->bit_size)
		return member->type->size;
	return (bits + CHAR_BIT - 1) / CHAR_BIT;
}
