/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction does to memory and to the general registers. */
#ifndef MN_X86_DECODE_H
#define MN_X86_DECODE_H

#include "../uapi/memnode.h"
#include "x86_encoding.h"

#define MN_X86_LOAD_STORE	(MEMNODE_OP_LOAD | MEMNODE_OP_STORE)
#define MN_X86_ALL_GPRS		0xffff

/* The general registers are 0 to 15. */
enum mn_x86_operand {
	MN_X86_AX,
	MN_X86_CX,
	MN_X86_DX,
	MN_X86_BX,
	MN_X86_SP,
	MN_X86_BP,
	MN_X86_SI,
	MN_X86_DI,
	MN_X86_GPRS = 16,
	MN_X86_MEMORY = MN_X86_GPRS,
	MN_X86_IMMEDIATE,
	MN_X86_NONE,
};

enum mn_x86_action {
	MN_X86_UNKNOWN,		/* may change any register, and go anywhere */
	MN_X86_JUMP,		/* never goes on to the next instruction */
	MN_X86_CALL,
	MN_X86_BRANCH,		/* on the flags */
	MN_X86_OTHER,		/* goes on, with results that are not modelled */
	MN_X86_BIT_STRING,	/* @right is a signed offset in bits from the operand */
	MN_X86_MOVS,
	MN_X86_STOS,
	MN_X86_STRING_READ,	/* CMPS, LODS and SCAS */

	/* These give @dest a function of @right. */
	MN_X86_MOV,
	MN_X86_MOVSX,
	MN_X86_LEA,

	/* These give it a function of @left and @right. */
	MN_X86_IMUL,
	MN_X86_SHL,
	MN_X86_SHR,
	MN_X86_SAR,
	MN_X86_ROL,
	MN_X86_ROR,
	MN_X86_INC,		/* with a @right of 1 */
	MN_X86_DEC,

	/* So do these, whose flags are modelled too. CMP and TEST have no @dest. */
	MN_X86_ADD,
	MN_X86_SUB,
	MN_X86_XOR,
	MN_X86_AND,
	MN_X86_OR,
};

/**
 * struct mn_x86_insn - a decoded instruction
 * @ip: its address
 * @displacement: with any RIP added and any EVEX scaling done
 * @immediate: sign-extended
 * @prefixes: enum mn_x86_prefix
 * @writes: the general registers that it may change, as a mask
 * @length: bytes
 * @action: enum mn_x86_action
 * @op: enum memnode_op; 0 if it has no memory operand, or that is refused
 * @size: bytes of the memory operand, or of a narrower register in its place
 * @refused: it has a memory operand whose use is not known for sure
 * @base: a register or MN_X86_NONE
 * @index: likewise
 * @scale: the shift of @index
 * @width: bytes of the result
 * @dest: enum mn_x86_operand
 * @left: likewise
 * @right: likewise
 * @condition: of MN_X86_BRANCH, as in the opcode's low four bits
 */
struct mn_x86_insn {
	u64 ip;
	s64 displacement;
	s64 immediate;
	u16 prefixes;
	u16 writes;
	u8 length;
	u8 action;
	u8 op;
	u8 size;
	bool refused;
	u8 base;
	u8 index;
	u8 scale;
	u8 width;
	u8 dest;
	u8 left;
	u8 right;
	u8 condition;
};

/**
 * struct mn_x86_fields - an instruction on its way through the decoder
 * @encoding: its parts
 * @code: its bytes
 * @member: ModRM.reg as it selects within a group of opcodes
 * @reg: ModRM.reg as a register
 * @rm: the register of ModRM.rm, MN_X86_MEMORY, or MN_X86_NONE without ModRM
 */
struct mn_x86_fields {
	struct mn_x86_encoding encoding;
	const u8 *code;
	u8 member;
	u8 reg;
	u8 rm;
};

/* An operand as a mask of general registers. */
static inline u16 mn_x86_mask(u8 operand)
{
	return BIT(operand) & MN_X86_ALL_GPRS;
}

static inline bool mn_x86_goes_on(const struct mn_x86_insn *insn)
{
	return insn->action >= MN_X86_OTHER;
}

static inline bool mn_x86_is_string(const struct mn_x86_insn *insn)
{
	return insn->action >= MN_X86_MOVS && insn->action <= MN_X86_STRING_READ;
}

static inline bool mn_x86_repeats(const struct mn_x86_insn *insn)
{
	return mn_x86_is_string(insn) && insn->prefixes & (MN_X86_F2 | MN_X86_F3);
}

bool mn_x86_decode(const u8 *code, u64 ip, struct mn_x86_insn *insn);
void mn_x86_select_destination(struct mn_x86_insn *movs);

/* For mn_x86_decode() alone. */
bool mn_x86_decode_integer(const struct mn_x86_fields *fields, struct mn_x86_insn *insn);
void mn_x86_decode_vector(const struct mn_x86_fields *fields, struct mn_x86_insn *insn);

#endif
