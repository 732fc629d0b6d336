// SPDX-License-Identifier: GPL-2.0
/*
 * Indexes the variables, functions and named types of a file's DWARF in one
 * pass, and converts types to the model's as they are needed.
 */
#include "resolve/types/dwarf_types.h"

#include <libiberty/hashtab.h>
#include <limits.h>
#include <string.h>

#include "util/alloc.h"

struct named_die {
	const char *name;
	Dwarf_Die die;
	bool ambiguous; /* another struct of this name has another size */
};

struct conversion {
	Dwarf_Die die;
	struct type *type;
};

static bool static_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
	Dwarf_Attribute location, indexed;
	size_t length;
	Dwarf_Op *ops;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &length) || length != 1)
		return false;
	*address = ops[0].number;
	if (ops[0].atom == DW_OP_addrx || ops[0].atom == DW_OP_GNU_addr_index)
		return !dwarf_getlocation_attr(&location, ops, &indexed) &&
		       !dwarf_formaddr(&indexed, address);
	return ops[0].atom == DW_OP_addr;
}

static void add_variable(struct dwarf_types *types, Dwarf_Die *die)
{
	Dwarf_Addr address;

	if (static_address(die, &address) && address >= FIRST_ADDRESS)
		*array_push(types->variables, types->nr_variables) =
			(struct placed_die){ { address, UINT64_MAX }, *die };
}

static void add_function(struct dwarf_types *types, Dwarf_Die *die)
{
	struct range_cursor code = { .die = die };

	while (range_next(&code))
		*array_push(types->functions, types->nr_functions) =
			(struct placed_die){ code.range, *die };
}

static bool has_name(const void *item, const void *name)
{
	return !strcmp(((const struct named_die *)item)->name, name);
}

static struct named_die *find_named(const struct hash_table *table,
				    const char *name)
{
	return hash_find(table, htab_hash_string(name), has_name, name);
}

static void add_named(struct hash_table *table, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	struct named_die *known;

	if (!name || dwarf_hasattr(die, DW_AT_declaration))
		return;
	known = find_named(table, name);
	if (known) {
		if (dwarf_bytesize(die) != dwarf_bytesize(&known->die))
			known->ambiguous = true;
		return;
	}
	known = xzalloc(1, sizeof(*known));
	*known = (struct named_die){ name, *die, false };
	hash_add(table, htab_hash_string(name), known);
}

/* Returns whether its children may be of interest too. */
static bool add_die(struct dwarf_types *types, Dwarf_Die *die, bool in_function)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_variable:
		add_variable(types, die);
		return false;
	case DW_TAG_subprogram:
		add_function(types, die);
		return true;
	case DW_TAG_typedef:
		add_named(&types->aliases, die);
		return false;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		add_named(&types->tags, die);
		/* The code of a lambda is described within its class. */
		return in_function;
	case DW_TAG_namespace:
	case DW_TAG_lexical_block:
		return true;
	case DW_TAG_invalid:
		types->damaged = true;
		return false;
	default:
		return false;
	}
}

static void index_children(struct dwarf_types *types, Dwarf_Die *parent,
			   bool in_function, unsigned int depth)
{
	Dwarf_Die die;
	int end = depth < MAX_NESTING ? dwarf_child(parent, &die) : 1;

	in_function |= dwarf_tag(parent) == DW_TAG_subprogram;
	for (; !end; end = dwarf_siblingof(&die, &die)) {
		if (add_die(types, &die, in_function))
			index_children(types, &die, in_function, depth + 1);
	}
	if (end < 0)
		types->damaged = true;
}

/* libdw reports no error for a unit that runs past the end of its section. */
static bool is_cut_short(Dwarf *dwarf, Dwarf_Die *unit)
{
	Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), next;
	Dwarf_Die last;

	return dwarf_tag(unit) == DW_TAG_compile_unit &&
	       (dwarf_nextcu(dwarf, start, &next, NULL, NULL, NULL, NULL) ||
		!dwarf_offdie(dwarf, next - 1, &last));
}

static void index_units(struct dwarf_types *types, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int end;

	while (!(end = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die,
				       NULL))) {
		if (!die.addr || is_cut_short(dwarf, &die))
			types->damaged = true;
		if (die.addr)
			index_children(types, &die, false, 0);
	}
	if (end < 0)
		types->damaged = true;
}

void dwarf_types_load(struct dwarf_types *types, Dwarf *dwarf,
		      struct type_pool *pool)
{
	Dwarf *shared = dwarf_getalt(dwarf);

	*types = (struct dwarf_types){ .pool = pool };
	index_units(types, dwarf);
	if (shared)
		index_units(types, shared);
	array_sort(types->variables, types->nr_variables,
		   address_range_compare);
	array_sort(types->functions, types->nr_functions,
		   address_range_compare);
}

void dwarf_types_free(struct dwarf_types *types)
{
	free(types->variables);
	free(types->functions);
	hash_free(&types->tags, free);
	hash_free(&types->aliases, free);
	hash_free(&types->converted, free);
}

const struct placed_die *dwarf_types_function(const struct dwarf_types *types,
					      uint64_t address)
{
	return address_range_find(types->functions, types->nr_functions,
				  sizeof(*types->functions), address);
}

/* The definition of a struct, class or union; or NULL. */
static const Dwarf_Die *find_tag(const struct dwarf_types *types,
				 const char *name)
{
	const struct named_die *found = find_named(&types->tags, name);

	return found && !found->ambiguous ? &found->die : NULL;
}

static struct type *type_of(struct dwarf_types *types, const Dwarf_Die *die,
			    unsigned int depth);

static uint64_t size_of(Dwarf_Die *die)
{
	Dwarf_Word size;

	return die_number(die, DW_AT_byte_size, &size) ? size : 0;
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

	die_number(die, DW_AT_bit_size, &bits);
	member->bit_size = bits;
	if (die_number(die, DW_AT_data_bit_offset, &member->bit_offset))
		return true;
	if (!read_byte_offset(die, &bytes))
		return false;
	member->bit_offset = bytes * CHAR_BIT;
	if (die_number(die, DW_AT_bit_offset, &from_top)) {
		uint64_t unit = size_of(die) ? size_of(die) :
					       member->type->size;

		member->bit_offset += unit * CHAR_BIT - from_top - bits;
	}
	return true;
}

static void read_members(void *source, void *handle, struct type *type)
{
	Dwarf_Die die;

	for_each_child(&die, handle) {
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
	found = name ? find_tag(types, name) : NULL;
	if (found)
		return type_of(types, found, depth);
	return type_tagged(types->pool, TYPE_OPAQUE, keyword, name, 0);
}

static uint64_t length_of(Dwarf_Die *range)
{
	Dwarf_Word number;

	if (die_number(range, DW_AT_count, &number))
		return number;
	return die_number(range, DW_AT_upper_bound, &number) ? number + 1 : 0;
}

static struct type *convert_array(struct dwarf_types *types, Dwarf_Die *die,
				  unsigned int depth)
{
	struct type *type = follow(types, die, DW_AT_type, depth);
	uint64_t lengths[MAX_TYPE_DEPTH];
	size_t count = 0;
	Dwarf_Die range;

	for_each_child(&range, die) {
		if (count < ARRAY_SIZE(lengths))
			lengths[count++] = length_of(&range);
	}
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
		return type_scalar(pool, name ?: "?", size_of(die));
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
		return type_alias(pool, name ?: "?",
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

/* A NULL @die is void. */
static struct type *type_of(struct dwarf_types *types, const Dwarf_Die *die,
			    unsigned int depth)
{
	void *address = die && depth < MAX_TYPE_DEPTH ? die->addr : NULL;
	struct conversion *known = hash_get(&types->converted,
					    (uintptr_t)address);

	if (known)
		return known->type;

	known = xzalloc(1, sizeof(*known));
	if (address) {
		known->die = *die;
		known->type = convert(types, &known->die, depth + 1);
	} else {
		known->type = type_opaque(types->pool, "void");
	}
	hash_put(&types->converted, (uintptr_t)address, known);
	return known->type;
}

struct type *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *die)
{
	return follow(types, die, DW_AT_type, 0);
}

struct type *dwarf_types_find(struct dwarf_types *types, const char *name)
{
	const char *space = strchr(name, ' ');
	const struct named_die *alias = find_named(&types->aliases, name);
	const Dwarf_Die *candidates[] = {
		find_tag(types, space ? space + 1 : name),
		alias ? &alias->die : NULL,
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

/* Several may start at one address, if some are empty structs. */
struct type_result dwarf_types_global(struct dwarf_types *types,
				      uint64_t address)
{
	const struct placed_die *last = address_range_find(
		types->variables, types->nr_variables, sizeof(*last), address);

	for (size_t i = last ? last - types->variables + 1 : 0;
	     i-- && types->variables[i].range.start == last->range.start;) {
		Dwarf_Die die = types->variables[i].die;
		struct type *type = dwarf_types_of(types, &die);
		uint64_t offset = address - last->range.start;

		if (offset >= type->size)
			continue;
		type_complete(type);
		return (struct type_result){
			.place = { .type = type, .offset = offset },
			.variable = dwarf_diename(&die),
		};
	}
	return no_type(CAUSE_UNNAMED_STATIC);
}
