// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes x86-64 instructions with Zydis, and reduces each to its effect on
 * pointers and on control flow.
 */
#include "resolve/types/instruction.h"

#include <Zydis/Zydis.h>
#include <limits.h>

#include "util/macros.h"

/* rax, rdx, rcx, rsi, rdi and r8 to r11 */
#define CALLER_SAVED 0x0f37

static int8_t number_of(ZydisRegister part)
{
	/* Zydis counts rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi. */
	static const int8_t first_eight[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(
		ZYDIS_MACHINE_MODE_LONG_64, part);
	int8_t id;

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	id = whole - ZYDIS_REGISTER_RAX;
	return id < (int8_t)ARRAY_SIZE(first_eight) ? first_eight[id] : id;
}

static void note_memory(struct instruction *instruction,
			const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *from = &operand->mem;
	struct memory_operand *memory = &instruction->memory;
	bool several = memory->kind || from->type == ZYDIS_MEMOP_TYPE_VSIB;

	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	    from->segment == ZYDIS_REGISTER_SS) {
		instruction->uses_stack = true;
		return;
	}
	*memory = (struct memory_operand){
		.kind = several ? OPERAND_SEVERAL : OPERAND_PLAIN,
		.base = number_of(from->base),
		.index = number_of(from->index),
		.scale = from->scale,
		.written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
		.size = operand->size / CHAR_BIT,
		.displacement = from->disp.value,
	};
	if (from->base == ZYDIS_REGISTER_RIP)
		memory->displacement += instruction->address +
					instruction->length;
	if (from->segment == ZYDIS_REGISTER_FS ||
	    from->segment == ZYDIS_REGISTER_GS)
		memory->kind = OPERAND_THREAD_LOCAL;
}

static void note_effects(struct instruction *instruction,
			 const ZydisDecodedOperand *operand)
{
	int8_t written = NO_REGISTER;

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		note_memory(instruction, operand);
	else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		 (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		written = number_of(operand->reg.value);
	if (written >= 0)
		instruction->clobbers |= BIT(written);
}

static void set_immediate(struct instruction *instruction, int64_t immediate)
{
	instruction->source_kind = SOURCE_IMMEDIATE;
	instruction->immediate = immediate;
}

static void set_source(struct instruction *instruction,
		       const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		instruction->source_kind = SOURCE_MEMORY;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		set_immediate(instruction, operand->imm.value.s);
		if (operand->imm.is_relative)
			instruction->immediate += instruction->address +
						  instruction->length;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		   number_of(operand->reg.value) != NO_REGISTER) {
		instruction->source_kind = SOURCE_REGISTER;
		instruction->source = number_of(operand->reg.value);
		instruction->narrow |= operand->size < 64;
	}
}

static enum action control_action(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return ACTION_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return ACTION_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return ACTION_JUMP;
	case ZYDIS_CATEGORY_RET:
		return ACTION_STOP;
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
		return ACTION_NOTHING;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ? ACTION_STOP :
								  ACTION_OTHER;
	}
}

static enum action scale_by(struct instruction *instruction, int8_t source,
			    int64_t factor)
{
	if (source != NO_REGISTER) {
		instruction->source_kind = SOURCE_REGISTER;
		instruction->source = source;
	}
	instruction->immediate = factor;
	return ACTION_SCALE;
}

/* For an instruction whose first operand is a register of 32 or 64 bits. */
static enum action register_action(struct instruction *instruction,
				   const ZydisDecodedInstruction *decoded,
				   const ZydisDecodedOperand *operands)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		return ACTION_MOVE;
	case ZYDIS_MNEMONIC_LEA:
		return ACTION_ADDRESS;
	case ZYDIS_MNEMONIC_INC:
		set_immediate(instruction, 1);
		return ACTION_ADD;
	case ZYDIS_MNEMONIC_ADD:
		return ACTION_ADD;
	case ZYDIS_MNEMONIC_DEC:
		set_immediate(instruction, 1);
		return ACTION_SUBTRACT;
	case ZYDIS_MNEMONIC_SUB:
		return ACTION_SUBTRACT;
	case ZYDIS_MNEMONIC_XOR:
		if (instruction->source != instruction->target)
			return ACTION_OTHER;
		set_immediate(instruction, 0);
		return ACTION_MOVE;
	case ZYDIS_MNEMONIC_SHL:
		if (instruction->source_kind != SOURCE_IMMEDIATE)
			return ACTION_OTHER;
		return scale_by(instruction, instruction->target,
				1ULL << (instruction->immediate & 63));
	case ZYDIS_MNEMONIC_IMUL:
		if (decoded->operand_count_visible != 3)
			return ACTION_OTHER;
		return scale_by(instruction, NO_REGISTER,
				operands[2].imm.value.s);
	default:
		return decoded->meta.category == ZYDIS_CATEGORY_CMOV ?
			       ACTION_MAYBE_MOVE :
			       ACTION_OTHER;
	}
}

static enum action find_action(struct instruction *instruction,
			       const ZydisDecodedInstruction *decoded,
			       const ZydisDecodedOperand *operands)
{
	enum action action = control_action(decoded);

	if (action != ACTION_OTHER) {
		set_source(instruction, &operands[0]);
		return action;
	}
	if (decoded->operand_count < 2)
		return ACTION_OTHER;

	instruction->narrow = operands[0].size < 64;
	set_source(instruction, &operands[1]);
	if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
		return decoded->mnemonic == ZYDIS_MNEMONIC_MOV ? ACTION_STORE :
								 ACTION_OTHER;
	if (operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    operands[0].size < 32)
		return ACTION_OTHER;
	instruction->target = number_of(operands[0].reg.value);
	if (instruction->target == NO_REGISTER)
		return ACTION_OTHER;
	return register_action(instruction, decoded, operands);
}

bool instruction_decode(struct instruction *instruction, uint64_t address,
			const void *bytes, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = {};
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded,
					       operands)))
		return false;

	*instruction = (struct instruction){
		.address = address,
		.length = decoded.length,
		.target = NO_REGISTER,
		.source = NO_REGISTER,
	};
	for (size_t i = 0; i < decoded.operand_count; i++)
		note_effects(instruction, &operands[i]);
	instruction->action = find_action(instruction, &decoded, operands);
	if (instruction->action == ACTION_CALL)
		instruction->clobbers |= CALLER_SAVED;
	return true;
}
