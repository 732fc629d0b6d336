/* SPDX-License-Identifier: GPL-2.0 */
/* Whether an instruction has just run, by the traces that it would have left. */
#ifndef MN_X86_EVIDENCE_H
#define MN_X86_EVIDENCE_H

#include "x86_model.h"

#define MN_X86_DF	BIT(10)

enum mn_x86_evidence {
	MN_X86_REFUTED,
	MN_X86_POSSIBLE,
	MN_X86_CONFIRMED,
};

bool mn_x86_condition_holds(u8 condition, u64 flags);
enum mn_x86_evidence mn_x86_weigh(const struct mn_x86_state *state, const struct mn_x86_insn *insn,
				  u64 address);

#endif
