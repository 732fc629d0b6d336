// SPDX-License-Identifier: GPL-2.0
/*
 * The input is an interrupted program: its registers, and the code around the
 * interrupt. That code is all of its memory too, again and again.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../x86_zydis.h"
#include "fuzz.h"
#include "access/x86/insn.h"

#define PAGE_BYTES 4096

/* The parts that matter most come first, as short inputs are tried first. */
static struct {
	u8 code_ahead[MN_X86_WINDOW - MN_X86_HERE];
	u8 code_behind[MN_X86_HERE];
	u64 gpr[MN_X86_GPRS];
	u64 ip, flags, fs_base, gs_base;
	u8 unmapped; /* a bit for each page number modulo 8 */
} input;

static void require(bool condition, const char *complaint)
{
	if (condition)
		return;
	print_instruction(complaint, input.code_ahead);
	fflush(stdout);
	abort();
}

static u8 byte_at(u64 address)
{
	const u64 place = (address - input.ip + MN_X86_HERE) % MN_X86_WINDOW;

	return place < MN_X86_HERE ? input.code_behind[place] :
				     input.code_ahead[place - MN_X86_HERE];
}

static bool read_input(void *to, u64 from, unsigned int size)
{
	require(from % PAGE_BYTES + size <= PAGE_BYTES, "a read across pages");
	if (input.unmapped >> (from / PAGE_BYTES % 8) & 1)
		return false;
	for (unsigned int i = 0; i < size; i++)
		((u8 *)to)[i] = byte_at(from + i);
	return true;
}

static void compare_with_zydis(const struct mn_x86_state *state)
{
	struct mn_x86_insn insn = {};
	struct reference reference;
	struct mn_x86_model model;
	const char *difference;

	mn_x86_model_init(&model, state);
	mn_x86_decode(input.code_ahead, state->ip, &insn);
	if (reference_decode(&reference, input.code_ahead))
		difference = reference_difference(&reference, &model, &insn,
						  input.code_ahead);
	else
		difference = insn.op ? "accepted" : NULL;
	require(!difference, difference);
}

static void locate(const struct mn_x86_state *state)
{
	struct mn_x86_access access;
	const enum mn_x86_verdict verdict = mn_x86_locate(state, &access);
	const s64 distance = (s64)(access.ip - state->ip);

	if (verdict > MN_X86_ADDRESS_LOST)
		return;
	require(distance >= -MN_X86_HERE &&
			distance < MN_X86_WINDOW - MN_X86_HERE,
		"blamed code outside the window");
	require(verdict != MN_X86_ADDRESS_LOST || !access.address,
		"guessed an address");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mn_x86_state state = { .read = read_input };

	memset(&input, 0, sizeof(input));
	memcpy(&input, data, size < sizeof(input) ? size : sizeof(input));
	memcpy(state.gpr, input.gpr, sizeof(state.gpr));
	state.ip = input.ip;
	state.flags = input.flags;
	state.fs_base = input.fs_base;
	state.gs_base = input.gs_base;

	compare_with_zydis(&state);
	locate(&state);
	return 0;
}
