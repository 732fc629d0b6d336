// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/frame_layout.h"

#include <dwarf.h>
#include <stdlib.h>

#include "resolve/symbols/arch.h"

/* The canonical frame address is the caller's stack pointer. */
static bool find_frame_address(Dwarf_Frame *frame, uint64_t *offset)
{
	Dwarf_Op *rule;
	size_t length;

	if (dwarf_frame_cfa(frame, &rule, &length) || length != 1 ||
	    rule[0].atom != DW_OP_bregx ||
	    rule[0].number != ARCH_DWARF_STACK_POINTER)
		return false;
	*offset = rule[0].number2;
	return true;
}

static bool find_return_address(Dwarf_Frame *frame, struct frame_layout *layout)
{
	Dwarf_Op storage[3], *rule;
	bool signal_frame = false;
	int column = dwarf_frame_info(frame, NULL, NULL, &signal_frame);
	size_t length;

	if (column < 0 || signal_frame ||
	    dwarf_frame_register(frame, column, storage, &rule, &length) ||
	    length != 2 || rule[0].atom != DW_OP_call_frame_cfa ||
	    rule[1].atom != DW_OP_plus_uconst)
		return false;
	/* The operand is negative, so the sum wraps. */
	layout->return_address = layout->caller_stack_pointer + rule[1].number;
	return layout->return_address < layout->caller_stack_pointer;
}

bool frame_layout_at(Dwarf_CFI *cfi, uint64_t address,
		     struct frame_layout *layout)
{
	Dwarf_Frame *frame;
	bool found;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return false;
	found = find_frame_address(frame, &layout->caller_stack_pointer) &&
		find_return_address(frame, layout);
	free(frame);
	return found;
}
