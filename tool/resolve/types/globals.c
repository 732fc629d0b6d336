// SPDX-License-Identifier: GPL-2.0
#include "resolve/types/globals.h"

/* Of several at one address, as after an empty struct, the one that fits. */
struct type_finding globals_find(struct dwarf_types *types, uint64_t address)
{
	const struct dwarf_index *index = types->index;
	const struct placed_die *last = dwarf_index_variable(index, address);

	for (size_t i = last ? last - index->variables + 1 : 0;
	     i-- && index->variables[i].range.start == last->range.start;) {
		Dwarf_Die die = index->variables[i].die;
		struct type *type = dwarf_types_of(types, &die);
		uint64_t offset = address - last->range.start;

		if (offset >= type->size)
			continue;
		type_complete(type);
		return (struct type_finding){
			.place = { .type = type, .offset = offset },
			.variable = dwarf_diename(&die),
		};
	}
	return (struct type_finding){ .cause = CAUSE_UNNAMED_STATIC };
}
