/* SPDX-License-Identifier: GPL-2.0 */
/* What an x86-64 instruction does to pointers, and where it goes next. */
#ifndef MEMNODE_RESOLVE_TYPES_INSTRUCTION_H
#define MEMNODE_RESOLVE_TYPES_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Registers have their DWARF numbers. */
#define NR_REGISTERS 16
#define RESULT_REGISTER 0
#define STACK_REGISTER 7
#define FRAME_ADDRESS NR_REGISTERS /* the CFA, as if it were a register */
#define NO_REGISTER (-1)

enum action {
	ACTION_OTHER,
	ACTION_NOTHING,
	ACTION_MOVE, /* target = source */
	ACTION_MAYBE_MOVE,
	ACTION_ADD, /* target += source */
	ACTION_SUBTRACT,
	ACTION_SCALE, /* target = source * immediate */
	ACTION_ADDRESS, /* target = the address of the memory operand */
	ACTION_STORE, /* the memory operand = source */
	ACTION_CALL, /* these three go to the immediate, if that is the source */
	ACTION_BRANCH,
	ACTION_JUMP,
	ACTION_STOP,
};

enum source_kind {
	SOURCE_NONE,
	SOURCE_REGISTER,
	SOURCE_IMMEDIATE,
	SOURCE_MEMORY,
};

enum operand_kind {
	OPERAND_NONE,
	OPERAND_PLAIN,
	OPERAND_THREAD_LOCAL,
	OPERAND_SEVERAL, /* a string copy or a gather */
};

/* With no register at all, @displacement is an address in the file. */
struct memory_operand {
	enum operand_kind kind;
	int8_t base, index;
	uint8_t scale;
	bool written;
	uint16_t size;
	int64_t displacement;
};

struct instruction {
	uint64_t address;
	uint8_t length;
	enum action action;
	enum source_kind source_kind;
	int8_t target, source;
	bool narrow; /* it works on less than a pointer */
	bool uses_stack; /* it pushes or pops */
	uint16_t clobbers; /* a bit for each register that changes */
	int64_t immediate;
	struct memory_operand memory;
};

bool instruction_decode(struct instruction *instruction, uint64_t address,
			const void *bytes, size_t size);

#endif
