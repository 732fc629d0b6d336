/* SPDX-License-Identifier: GPL-2.0 */
/* Where a function keeps its return address, according to the CFI. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_FRAME_LAYOUT_H
#define MEMNODE_RESOLVE_SYMBOLS_FRAME_LAYOUT_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* Both in bytes above the stack pointer. */
struct frame_layout {
	uint64_t return_address;
	uint64_t caller_stack_pointer;
};

/* Fails where that takes more than the stack pointer, such as a frame pointer. */
bool frame_layout_at(Dwarf_CFI *cfi, uint64_t address,
		     struct frame_layout *layout);

#endif
