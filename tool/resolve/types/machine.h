/* SPDX-License-Identifier: GPL-2.0 */
/* What the registers and the stack hold before an instruction. */
#ifndef MEMNODE_RESOLVE_TYPES_MACHINE_H
#define MEMNODE_RESOLVE_TYPES_MACHINE_H

#include "resolve/types/content.h"
#include "resolve/types/instruction.h"

#define MAX_SLOTS 32

struct slot {
	int64_t offset; /* from the CFA */
	uint32_t size;
	struct content content;
};

struct machine_state {
	struct content registers[NR_REGISTERS];
	struct slot slots[MAX_SLOTS];
	size_t nr_slots;
};

void machine_forget(struct machine_state *state);

/* Keeps what holds in @other too. Returns whether @state has changed. */
bool machine_merge(struct machine_state *state,
		   const struct machine_state *other);

struct content machine_load(const struct machine_state *state, int64_t offset,
			    uint32_t size);
void machine_store(struct machine_state *state, struct slot slot);

#endif
