// SPDX-License-Identifier: GPL-2.0
#include "resolve/types/machine.h"

void machine_forget(struct machine_state *state)
{
	for (size_t i = 0; i < NR_REGISTERS; i++)
		state->registers[i] = UNKNOWN_CONTENT;
	state->nr_slots = 0;
}

static bool says_anything(const struct content *content)
{
	return content->kind != CONTENT_NUMBER || content->stride != 1 ||
	       content->declared;
}

bool machine_merge(struct machine_state *state,
		   const struct machine_state *other)
{
	bool changed = false;
	size_t kept = 0;

	for (size_t i = 0; i < NR_REGISTERS; i++)
		changed |= content_merge(&state->registers[i],
					 &other->registers[i]);
	for (size_t i = 0; i < state->nr_slots; i++) {
		struct slot slot = state->slots[i];
		struct content content = machine_load(other, slot.offset,
						      slot.size);

		changed |= content_merge(&slot.content, &content);
		if (says_anything(&slot.content))
			state->slots[kept++] = slot;
	}
	state->nr_slots = kept;
	return changed;
}

struct content machine_load(const struct machine_state *state, int64_t offset,
			    uint32_t size)
{
	for (size_t i = 0; i < state->nr_slots; i++) {
		if (state->slots[i].offset == offset &&
		    state->slots[i].size == size)
			return state->slots[i].content;
	}
	return UNKNOWN_CONTENT;
}

void machine_store(struct machine_state *state, struct slot slot)
{
	size_t kept = 0;

	for (size_t i = 0; i < state->nr_slots; i++) {
		uint64_t apart = (uint64_t)slot.offset - state->slots[i].offset;

		if (apart >= state->slots[i].size && -apart >= slot.size)
			state->slots[kept++] = state->slots[i];
	}
	if (kept < MAX_SLOTS && says_anything(&slot.content))
		state->slots[kept++] = slot;
	state->nr_slots = kept;
}
