// SPDX-License-Identifier: GPL-2.0

#include "x86_evidence.h"

enum flag {
	CF = BIT(0),
	PF = BIT(2),
	AF = BIT(4),
	ZF = BIT(6),
	SF = BIT(7),
	OF = BIT(11),
};

/* Conditions come in pairs, of which the odd one is the opposite. */
bool mn_x86_condition_holds(u8 condition, u64 flags)
{
	static const u16 any_of[8] = { OF, CF, ZF, CF | ZF, SF, PF, 0, ZF };
	const bool less = condition >= 12 && !(flags & SF) != !(flags & OF);

	return (less || flags & any_of[condition / 2]) != (condition & 1);
}

static bool has_even_parity(u8 byte)
{
	byte ^= byte >> 4;
	byte ^= byte >> 2;
	return !((byte ^ byte >> 1) & 1);
}

/* The flags that depend on more than the result, for ADD and SUB. */
static u64 carries(const struct mn_x86_insn *insn, u64 left, u64 right, u64 result, u64 sign)
{
	const bool adds = insn->action == MN_X86_ADD;
	const u64 before = mn_x86_truncate(left, insn->width);
	const u64 term = adds ? right : ~right;

	return ((adds ? result < before : result > before) ? CF : 0) |
	       ((left ^ result) & (term ^ result) & sign ? OF : 0) |
	       ((left ^ right ^ result) & AF);
}

static bool flags_fit(const struct mn_x86_insn *insn, u64 left, u64 right, u64 flags)
{
	const u64 result = mn_x86_compute(insn, left, right), sign = BIT_ULL(insn->width * 8 - 1);
	const u64 expected = (result ? 0 : ZF) | (result & sign ? SF : 0) |
			     (has_even_parity(result) ? PF : 0);

	if (insn->action != MN_X86_ADD && insn->action != MN_X86_SUB)
		return (flags & (CF | PF | ZF | SF | OF)) == expected;
	return (flags & (CF | PF | AF | ZF | SF | OF)) ==
	       (expected | carries(insn, left, right, result, sign));
}

static u64 value_now(const struct mn_x86_state *state, const struct mn_x86_insn *insn, u8 operand,
		     u64 memory)
{
	if (operand < MN_X86_GPRS)
		return state->gpr[operand];
	return operand == MN_X86_MEMORY ? memory : (u64)insn->immediate;
}

/* For a move, or an action whose flags are modelled. */
static bool traces_fit(const struct mn_x86_state *state, const struct mn_x86_insn *insn, u64 memory)
{
	const u64 right = value_now(state, insn, insn->right, memory);
	u64 left = value_now(state, insn, insn->left, memory);

	if (insn->dest != MN_X86_NONE) {
		u64 result = value_now(state, insn, insn->dest, memory);

		/* A 4-byte result clears the rest of its register. */
		if (insn->width < 4)
			result = mn_x86_truncate(result, insn->width);
		left = mn_x86_uncompute(insn, result, right);
		if (mn_x86_compute(insn, left, right) != result)
			return false;
	}
	return insn->action < MN_X86_ADD || flags_fit(insn, left, right, state->flags);
}

static bool leaves_traces(const struct mn_x86_insn *insn)
{
	/* Other CPUs are expected to change what is locked. */
	if (insn->prefixes & MN_X86_LOCK || insn->refused || insn->dest == insn->right)
		return false;
	return insn->action == MN_X86_MOV || insn->action == MN_X86_MOVSX ||
	       insn->action == MN_X86_STOS || insn->action >= MN_X86_ADD;
}

/**
 * mn_x86_weigh() - test the idea that an instruction has just run
 * @state: the CPU after it
 * @insn: the instruction
 * @address: that of its access, if it has one
 *
 * Return: MN_X86_POSSIBLE if there is nothing to go by.
 */
enum mn_x86_evidence mn_x86_weigh(const struct mn_x86_state *state, const struct mn_x86_insn *insn,
				  u64 address)
{
	u64 memory = 0, again;

	if (insn->op && !mn_x86_load(state, address, insn->size, &memory))
		return MN_X86_REFUTED;
	if (!leaves_traces(insn))
		return MN_X86_POSSIBLE;
	if (traces_fit(state, insn, memory))
		return MN_X86_CONFIRMED;
	/* Memory that is changing even now cannot tell what it held before. */
	if (insn->op && mn_x86_load(state, address, insn->size, &again) && again != memory)
		return MN_X86_POSSIBLE;
	return MN_X86_REFUTED;
}
