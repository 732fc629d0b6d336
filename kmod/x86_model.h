/* SPDX-License-Identifier: GPL-2.0 */
/* Integer instructions run forwards and backwards, on partly known registers. */
#ifndef MN_X86_MODEL_H
#define MN_X86_MODEL_H

#include "x86_decode.h"
#include "x86_locate.h"

/**
 * struct mn_x86_model - the registers at some instruction
 * @state: the interrupted CPU, for its segments and memory
 * @gpr: the values
 * @known: which of them hold, as a mask
 * @memory_stale: memory may not be as that instruction saw it, or will
 */
struct mn_x86_model {
	const struct mn_x86_state *state;
	u64 gpr[MN_X86_GPRS];
	u16 known;
	bool memory_stale;
};

static inline bool mn_x86_knows(const struct mn_x86_model *model, u16 registers)
{
	return !(registers & ~model->known);
}

static inline void mn_x86_learn(struct mn_x86_model *model, u8 reg, u64 value)
{
	model->gpr[reg] = value;
	model->known |= BIT(reg);
}

static inline u64 mn_x86_truncate(u64 value, unsigned int bytes)
{
	return value & (~0ULL >> (64 - 8 * bytes));
}

void mn_x86_model_init(struct mn_x86_model *model, const struct mn_x86_state *state);
u16 mn_x86_address_inputs(const struct mn_x86_insn *insn);
u16 mn_x86_inputs(const struct mn_x86_insn *insn);
bool mn_x86_address(const struct mn_x86_model *model, const struct mn_x86_insn *insn, u64 *address);
bool mn_x86_load(const struct mn_x86_state *state, u64 address, unsigned int size, u64 *value);
u64 mn_x86_compute(const struct mn_x86_insn *insn, u64 left, u64 right);
u64 mn_x86_uncompute(const struct mn_x86_insn *insn, u64 result, u64 right);
void mn_x86_step(struct mn_x86_model *model, const struct mn_x86_insn *insn);
void mn_x86_unstep(struct mn_x86_model *model, const struct mn_x86_insn *insn);

#endif
