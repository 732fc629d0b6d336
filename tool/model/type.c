// SPDX-License-Identifier: GPL-2.0
/* Builds and compares data types, and finds the field at an offset in one. */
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

/* How many bytes it touches. */
static uint64_t member_size(const struct member *member)
{
	uint64_t bits = member->bit_offset % CHAR_BIT + member->bit_size;

	if (!member->bit_size)
		return member->type->size;
	return (bits + CHAR_BIT - 1) / CHAR_BIT;
}

/* Elements of longer arrays share one name, or each would get its own row. */
#define MAX_NAMED_ELEMENTS 64

/* How well an access matches a field, the best last. */
enum fit {
	FIT_NONE,
	FIT_SPANS,
	FIT_INSIDE,
	FIT_EXACT
};

struct descent {
	enum fit fit;
	char *path; /* each member with a leading dot */
	uint64_t skipped; /* bytes taken off the offset by unnamed elements */
	uint64_t leaf_size;
};

static bool runs_on(struct type *type)
{
	type = type_real(type);
	if (type->kind == TYPE_ARRAY)
		return type->length <= 1 && type->target->size;
	return type->kind == TYPE_STRUCT && type->nr_members &&
	       runs_on(type->members[type->nr_members - 1].type);
}

/* Whether @member of @parent covers @offset. A last array may run on. */
static bool member_covers(const struct type *parent,
			  const struct member *member, uint64_t offset)
{
	if (offset < member_offset(member))
		return false;
	return offset - member_offset(member) < member_size(member) ||
	       (parent->kind == TYPE_STRUCT &&
		member == &parent->members[parent->nr_members - 1] &&
		runs_on(member->type));
}

bool type_covers(struct type *type, uint64_t offset)
{
	return offset < type->size || runs_on(type);
}

bool type_any_part(struct type *type, uint64_t offset, part_test_fn *test,
		   void *context)
{
	if (test(type, offset, context))
		return true;

	type = type_real(type);
	if (type->kind == TYPE_ARRAY && type->target->size)
		return type_any_part(type->target, offset % type->target->size,
				     test, context);
	for (size_t i = 0; i < type->nr_members; i++) {
		const struct member *member = &type->members[i];

		if (!member->bit_size && member_covers(type, member, offset) &&
		    type_any_part(member->type, offset - member_offset(member),
				  test, context))
			return true;
	}
	return false;
}

struct leaf_search {
	uint32_t size;
	struct type *found;
};

static bool is_rival_leaf(struct type *part, uint64_t offset, void *context)
{
	enum type_kind kind = type_real(part)->kind;
	struct leaf_search *search = context;

	if (offset || part->size != search->size ||
	    (kind != TYPE_SCALAR && kind != TYPE_POINTER))
		return false;
	if (search->found)
		return !type_equal(search->found, part);
	search->found = part;
	return false;
}

struct type *type_leaf_at(struct type *type, uint64_t offset, uint32_t size)
{
	struct leaf_search search = { .size = size };

	if (type_any_part(type, offset, is_rival_leaf, &search))
		return NULL;
	return search.found;
}

static struct descent descend(struct type_place place);

static void prepend(struct descent *descent, const char *mark, const char *name)
{
	char *rest = descent->path;

	descent->path = xformat("%s%s%s", mark, name, rest ?: "");
	free(rest);
}

static struct descent into_leaf(struct type_place place)
{
	struct descent descent = { FIT_INSIDE, .leaf_size = place.type->size };

	if (place.offset + place.size > place.type->size)
		descent.fit = FIT_SPANS;
	else if (place.size == place.type->size || !place.size)
		descent.fit = place.offset ? FIT_INSIDE : FIT_EXACT;
	return descent;
}

static struct descent into_array(struct type_place place)
{
	const struct type *array = place.type;
	uint64_t step = array->target->size, index = place.offset / step;
	bool named = array->length > 1 && array->length <= MAX_NAMED_ELEMENTS &&
		     (!place.stride || place.stride % step ||
		      place.stride >= array->size);
	struct descent descent;
	char *subscript;

	place.type = array->target;
	place.offset %= step;
	descent = descend(place);
	if (!named)
		descent.skipped += index * step;
	subscript = named ? xformat("%" PRIu64 "]", index) : xstrcopy("]");
	prepend(&descent, "[", subscript);
	free(subscript);
	return descent;
}

/* One load takes in all the bit-fields of its bytes. */
static bool is_touched(const struct type_place *place,
		       const struct member *member)
{
	return member_covers(place->type, member, place->offset) ||
	       (member->bit_size && member_offset(member) > place->offset &&
		member_offset(member) < place->offset + place->size);
}

static struct descent into_member(struct type_place place,
				  const struct member *member)
{
	struct descent descent = { FIT_INSIDE,
				   .leaf_size = member_size(member) };

	if (!member->bit_size) {
		place.type = member->type;
		place.offset -= member_offset(member);
		descent = descend(place);
	}
	if (member->name)
		prepend(&descent, ".", member->name);
	return descent;
}

/* Members that fit equally well are all named: "a|b". */
static void keep_better(struct descent *best, struct descent *other)
{
	if (other->fit > best->fit) {
		free(best->path);
		*best = *other;
		return;
	}
	if (other->fit == best->fit && other->path && best->path)
		xappend(&best->path, "|", "%s", other->path + 1);
	free(other->path);
}

static struct descent into_aggregate(struct type_place place)
{
	struct descent best = { .fit = FIT_NONE };
	bool in_plain_member = false;

	for (size_t i = 0; i < place.type->nr_members; i++) {
		const struct member *member = &place.type->members[i];
		struct descent descent;

		if (!is_touched(&place, member) ||
		    (in_plain_member && member->bit_size))
			continue;
		descent = into_member(place, member);
		in_plain_member = place.type->kind == TYPE_STRUCT &&
				  !member->bit_size && descent.fit;
		keep_better(&best, &descent);
	}
	return best;
}

static struct descent descend(struct type_place place)
{
	place.type = type_real(place.type);
	if (place.type->kind == TYPE_ARRAY && place.type->target->size)
		return into_array(place);
	if (type_is_aggregate(place.type))
		return into_aggregate(place);
	return into_leaf(place);
}

void field_find(struct type_place place, struct found_field *found)
{
	struct descent descent;

	while (type_real(place.type)->kind == TYPE_ARRAY &&
	       type_real(place.type)->target->size) {
		place.type = type_real(place.type)->target;
		place.offset %= place.type->size;
	}
	descent = descend(place);
	place.offset -= descent.skipped;
	if (!place.size)
		place.size = descent.leaf_size;

	found->place = place;
	found->path = descent.path ? xstrcopy(descent.path + 1) : NULL;
	free(descent.path);
}
