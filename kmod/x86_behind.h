/* SPDX-License-Identifier: GPL-2.0 */
/* The access that ran just before an interrupt. */
#ifndef MN_X86_BEHIND_H
#define MN_X86_BEHIND_H

#include "x86_model.h"
#include "x86_window.h"

/**
 * struct mn_x86_found - an access
 * @insn: the instruction
 * @address: what it accesses
 */
struct mn_x86_found {
	struct mn_x86_insn insn;
	u64 address;
};

enum mn_x86_past {
	MN_X86_PAST_ACCESS,	/* an access, at a known address */
	MN_X86_PAST_LOST,	/* an access that overwrote its address */
	MN_X86_PAST_EARLIER,	/* a load, and then a little arithmetic */
	MN_X86_PAST_PLAIN,	/* the instruction before, which has no access */
	MN_X86_PAST_JUMP,	/* a block of straight code starts here */
	MN_X86_PAST_UNKNOWN,
};

/* Picks one of two accesses. The registers differ from one sample to the next. */
static inline bool mn_x86_toss(const struct mn_x86_state *state)
{
	u64 hash = 0;
	unsigned int i;

	for (i = 0; i < MN_X86_GPRS; i++)
		hash = (hash ^ hash >> 29 ^ state->gpr[i]) * 0xd1342543de82ef95ULL;
	return hash >> 63;
}

enum mn_x86_past mn_x86_look_behind(const struct mn_x86_model *now,
				    const struct mn_x86_window *window, struct mn_x86_found *found);

#endif
