// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "resolve/types/variables.h"
#include "util/alloc.h"

#define MAX_NESTING 128

struct reader {
	struct routine *routine;
	struct dwarf_types *types;
	int8_t frame_base;
};

/* One entry of a location list. */
struct entry {
	struct address_range range;
	Dwarf_Die *scope; /* if not NULL, its code is the range */
	Dwarf_Op *ops;
	size_t length;
};

static int8_t register_in(const Dwarf_Op *op, uint8_t first_atom)
{
	if (op->atom < first_atom || op->atom >= first_atom + NR_REGISTERS)
		return NO_REGISTER;
	return op->atom - first_atom;
}

static int8_t find_frame_base(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	size_t length;
	Dwarf_Op *ops;

	if (!dwarf_attr(function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &length) || length != 1)
		return NO_REGISTER;
	if (ops[0].atom == DW_OP_call_frame_cfa)
		return FRAME_ADDRESS;
	return register_in(ops, DW_OP_reg0);
}

/* Takes a register, a register plus a constant, or the memory there. */
static bool parse_place(const struct reader *reader, const Dwarf_Op *ops,
			size_t length, struct variable_place *place)
{
	if (!length || length > 2 ||
	    (length == 2 && ops[1].atom != DW_OP_stack_value))
		return false;

	place->base = register_in(ops, DW_OP_reg0);
	place->offset = 0;
	place->in_memory = false;
	if (place->base != NO_REGISTER)
		return true;

	place->base = ops[0].atom == DW_OP_fbreg ?
			      reader->frame_base :
			      register_in(ops, DW_OP_breg0);
	place->offset = ops[0].number;
	place->in_memory = length == 1;
	return place->base != NO_REGISTER;
}

static void attach_last_place(struct routine *routine,
			      struct address_range range)
{
	for (size_t i = routine_seek(routine, range.start);
	     i < routine->nr_steps &&
	     routine->steps[i].instruction.address < range.end;
	     i++) {
		struct step *step = &routine->steps[i];

		*array_push(step->places,
			    step->nr_places) = routine->nr_places - 1;
	}
}

/*
 * gcc gives an empty range to a variable that lives between two instructions.
 * It holds before the second, unless other paths lead there too.
 */
static struct address_range widen(const struct routine *routine,
				  struct address_range range)
{
	size_t index = routine_find(routine, range.start);

	if (range.start == range.end && index != NO_STEP &&
	    (!routine->steps[index].starts_block ||
	     range.start == routine->entry))
		range.end++;
	return range;
}

static void add_place(struct routine *routine, const struct entry *entry,
		      const struct variable_place *place)
{
	struct address_range range;
	ptrdiff_t cursor = 0;
	Dwarf_Addr base;

	*array_push(routine->places, routine->nr_places) = *place;
	if (!entry->scope) {
		attach_last_place(routine, widen(routine, entry->range));
		return;
	}
	while ((cursor = dwarf_ranges(entry->scope, cursor, &base, &range.start,
				      &range.end)) > 0)
		attach_last_place(routine, range);
}

static void read_entry(const struct reader *reader, const struct entry *entry,
		       struct variable_place place)
{
	size_t first = 0;

	for (size_t i = 0; i < entry->length; i++) {
		if (entry->ops[i].atom == DW_OP_bit_piece)
			return;
		if (entry->ops[i].atom != DW_OP_piece)
			continue;
		place.piece_size = entry->ops[i].number;
		if (parse_place(reader, entry->ops + first, i - first, &place))
			add_place(reader->routine, entry, &place);
		place.piece_offset += place.piece_size;
		first = i + 1;
	}
	place.piece_size = place.type->size;
	if (!first && parse_place(reader, entry->ops, entry->length, &place))
		add_place(reader->routine, entry, &place);
}

static void read_variable(const struct reader *reader, Dwarf_Die *variable,
			  Dwarf_Die *scope)
{
	struct variable_place place = {};
	Dwarf_Attribute location;
	ptrdiff_t cursor = 0;
	struct entry entry;
	Dwarf_Addr base;

	if (!dwarf_attr(variable, DW_AT_location, &location))
		return;
	place.name = dwarf_diename(variable);
	place.type = dwarf_types_of(reader->types, variable);
	type_complete(place.type);

	while ((cursor = dwarf_getlocations(
			&location, cursor, &base, &entry.range.start,
			&entry.range.end, &entry.ops, &entry.length)) > 0) {
		/* A single expression comes as a list that covers everything. */
		entry.scope = entry.range.end == (Dwarf_Addr)-1 ? scope : NULL;
		read_entry(reader, &entry, place);
	}
}

static void read_scope(const struct reader *reader, Dwarf_Die *scope,
		       unsigned int depth)
{
	Dwarf_Die die;

	for (int end = depth < MAX_NESTING ? dwarf_child(scope, &die) : 1; !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			read_variable(reader, &die, scope);
		else if (tag == DW_TAG_lexical_block ||
			 tag == DW_TAG_inlined_subroutine)
			read_scope(reader, &die, depth + 1);
	}
}

void variables_load(struct routine *routine, struct dwarf_types *types,
		    Dwarf_Die *function)
{
	const struct reader reader = { routine, types,
				       find_frame_base(function) };

	read_scope(&reader, function, 0);
}
