// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "resolve/types/dwarf_types.h"
#include "util/alloc.h"

struct conversion {
	Dwarf_Die die;
	struct type *type;
};

static struct type *type_of(struct dwarf_types *types, const Dwarf_Die *die,
			    unsigned int depth);

static bool read_number(Dwarf_Die *die, unsigned int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

static uint64_t size_of(Dwarf_Die *die)
{
	Dwarf_Word size;

	return read_number(die, DW_AT_byte_size, &size) ? size : 0;
}

static struct type *follow(struct dwarf_types *types, Dwarf_Die *die,
			   unsigned int name, unsigned int depth)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	return type_of(
		types,
		dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute),
				  &target),
		depth);
}

/* Fails for a virtual base class, whose place only the running program knows. */
static bool read_byte_offset(Dwarf_Die *die, Dwarf_Word *offset)
{
	Dwarf_Attribute attribute;
	size_t length;
	Dwarf_Op *ops;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
		return true;
	if (dwarf_getlocation(&attribute, &ops, &length) || length != 1 ||
	    ops[0].atom != DW_OP_plus_uconst)
		return false;
	*offset = ops[0].number;
	return true;
}

/* DWARF 4 compilers count from the top bit of the storage unit. */
static bool place_member(Dwarf_Die *die, struct member *member)
{
	Dwarf_Word bytes, bits = 0, from_top;

	read_number(die, DW_AT_bit_size, &bits);
	member->bit_size = bits;
	if (read_number(die, DW_AT_data_bit_offset, &member->bit_offset))
		return true;
	if (!read_byte_offset(die, &bytes))
		return false;
	member->bit_offset = bytes * CHAR_BIT;
	if (read_number(die, DW_AT_bit_offset, &from_top)) {
		uint64_t unit = size_of(die) ? size_of(die) :
					       member->type->size;

		member->bit_offset += unit * CHAR_BIT - from_top - bits;
	}
	return true;
}

static void read_members(void *source, void *handle, struct type *type)
{
	Dwarf_Die die;

	for (int end = dwarf_child(handle, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		struct member member = {};

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		member.type = follow(source, &die, DW_AT_type, 0);
		if (place_member(&die, &member))
			type_add_member(type, dwarf_diename(&die), member);
	}
}

static struct type *convert_aggregate(struct dwarf_types *types, Dwarf_Die *die,
				      const char *keyword, unsigned int depth)
{
	enum type_kind kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION :
								    TYPE_STRUCT;
	const char *name = dwarf_diename(die);
	const Dwarf_Die *found;
	struct type *type;

	if (dwarf_hasattr(die, DW_AT_signature))
		return follow(types, die, DW_AT_signature, depth);
	if (!dwarf_hasattr(die, DW_AT_declaration)) {
		type = type_tagged(types->pool, kind, keyword, name,
				   size_of(die));
		type->reader = (struct member_reader){ read_members, types,
						       die };
		return type;
	}
	found = name ? dwarf_index_tag(types->index, name) : NULL;
	if (found)
		return type_of(types, found, depth);
	return type_tagged(types->pool, TYPE_OPAQUE, keyword, name, 0);
}

static uint64_t length_of(Dwarf_Die *range)
{
	Dwarf_Word number;

	if (read_number(range, DW_AT_count, &number))
		return number;
	return read_number(range, DW_AT_upper_bound, &number) ? number + 1 : 0;
}

static struct type *convert_array(struct dwarf_types *types, Dwarf_Die *die,
				  unsigned int depth)
{
	struct type *type = follow(types, die, DW_AT_type, depth);
	uint64_t lengths[MAX_TYPE_DEPTH];
	size_t count = 0;
	Dwarf_Die range;

	for (int end = dwarf_child(die, &range);
	     !end && count < ARRAY_SIZE(lengths);
	     end = dwarf_siblingof(&range, &range))
		lengths[count++] = length_of(&range);
	while (count)
		type = type_array(types->pool, type, lengths[--count]);
	return type;
}

/* @die must last as long as @types. */
static struct type *convert(struct dwarf_types *types, Dwarf_Die *die,
			    unsigned int depth)
{
	const char *name = dwarf_diename(die);
	struct type_pool *pool = types->pool;

	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return type_scalar(pool, name ? name : "?", size_of(die));
	case DW_TAG_enumeration_type:
		return type_tagged(pool, TYPE_SCALAR, "enum", name,
				   size_of(die));
	case DW_TAG_structure_type:
		return convert_aggregate(types, die, "struct", depth);
	case DW_TAG_class_type:
		return convert_aggregate(types, die, "class", depth);
	case DW_TAG_union_type:
		return convert_aggregate(types, die, "union", depth);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return type_pointer(pool,
				    follow(types, die, DW_AT_type, depth));
	case DW_TAG_array_type:
		return convert_array(types, die, depth);
	case DW_TAG_typedef:
		return type_alias(pool, name ? name : "?",
				  follow(types, die, DW_AT_type, depth));
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return follow(types, die, DW_AT_type, depth);
	case DW_TAG_subroutine_type:
		return type_opaque(pool, "function");
	default:
		return type_opaque(pool, "void");
	}
}

static bool is_conversion_of(const void *item, const void *address)
{
	return ((const struct conversion *)item)->die.addr == address;
}

/* No @die stands for void. */
static struct type *type_of(struct dwarf_types *types, const Dwarf_Die *die,
			    unsigned int depth)
{
	void *address = die && depth < MAX_TYPE_DEPTH ? die->addr : NULL;
	uint64_t hash = hash_mix(0, (uintptr_t)address);
	struct conversion *known = hash_find(&types->converted, hash,
					     is_conversion_of, address);

	if (known)
		return known->type;

	known = xzalloc(1, sizeof(*known));
	if (address) {
		known->die = *die;
		known->type = convert(types, &known->die, depth + 1);
	} else {
		known->type = type_opaque(types->pool, "void");
	}
	hash_add(&types->converted, hash, known);
	return known->type;
}

void dwarf_types_free(struct dwarf_types *types)
{
	hash_free(&types->converted, free);
}

struct type *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *die)
{
	return follow(types, die, DW_AT_type, 0);
}

struct type *dwarf_types_find(struct dwarf_types *types, const char *name)
{
	const char *space = strchr(name, ' ');
	const Dwarf_Die *candidates[] = {
		dwarf_index_tag(types->index, space ? space + 1 : name),
		dwarf_index_alias(types->index, name),
	};

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		struct type *type = type_of(types, candidates[i], 0);

		if (type_answers_to(type, name)) {
			type_complete(type);
			return type;
		}
	}
	return NULL;
}
