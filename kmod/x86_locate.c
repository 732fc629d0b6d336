// SPDX-License-Identifier: GPL-2.0
/* Documentation/dev/timer.rst explains the choices made here. */

#include "x86_behind.h"
#include "x86_evidence.h"
#include "x86_locate.h"
#include "x86_model.h"

/* Instructions, up to an access, and from a load to the store that follows it. */
#define MAX_TO_ACCESS	12
#define MAX_TO_STORE	3

/**
 * struct run - straight code, followed from the interrupt on
 * @window: the code
 * @model: the registers before @insn
 * @insn: the instruction that is next
 */
struct run {
	const struct mn_x86_window *window;
	struct mn_x86_model model;
	struct mn_x86_insn insn;
};

static bool advance_run(struct run *run)
{
	const int next = run->insn.ip + run->insn.length - run->window->origin;

	if (!mn_x86_goes_on(&run->insn) || run->insn.refused)
		return false;
	mn_x86_step(&run->model, &run->insn);
	/* A push may overwrite what a later load reads. */
	if (run->insn.writes & BIT(MN_X86_SP))
		run->model.memory_stale = true;
	return mn_x86_window_decode(run->window, next, &run->insn);
}

/* Go with a direct jump, or with a branch if the saved flags are still the ones it tests. */
static bool follow_branch(struct run *run, bool flags_hold)
{
	const struct mn_x86_window *window = run->window;
	const struct mn_x86_insn *insn = &run->insn;
	const u8 opcode = window->bytes[insn->ip - window->origin];
	s64 next = insn->ip + insn->length - window->origin;

	if (insn->action == MN_X86_BRANCH && flags_hold) {
		if (mn_x86_condition_holds(insn->condition, run->model.state->flags))
			next += insn->immediate;
	} else if (opcode == 0xe9 || opcode == 0xeb) {
		next += insn->immediate;
	} else {
		return false;
	}
	return next >= window->first && next < window->end &&
	       mn_x86_window_decode(window, next, &run->insn);
}

static bool take_access(const struct run *run, struct mn_x86_found *found)
{
	found->insn = run->insn;
	if (mn_x86_repeats(&run->insn) &&
	    !(mn_x86_knows(&run->model, BIT(MN_X86_CX)) && run->model.gpr[MN_X86_CX]))
		return false;
	if (run->insn.action == MN_X86_MOVS && mn_x86_toss(run->model.state))
		mn_x86_select_destination(&found->insn);
	return run->insn.op && mn_x86_address(&run->model, &found->insn, &found->address);
}

/* Or else a load, change and store of one variable would only ever show as a load. */
static void share_with_store(struct run *run, struct mn_x86_found *load)
{
	struct mn_x86_found store;
	unsigned int i;

	if (load->insn.op != MEMNODE_OP_LOAD || !mn_x86_toss(run->model.state))
		return;

	/* The values are of no interest. */
	run->model.memory_stale = true;
	for (i = 0; i < MAX_TO_STORE && advance_run(run); i++) {
		if (run->insn.op & MEMNODE_OP_STORE && take_access(run, &store) &&
		    store.address == load->address) {
			*load = store;
			return;
		}
	}
}

/* An emulator interrupts only between blocks, so a sample there stands for the block. */
static bool first_of_block(struct run *run, struct mn_x86_found *found)
{
	unsigned int i;

	for (i = 0; !run->insn.op; i++)
		if (i == MAX_TO_ACCESS || !advance_run(run))
			return false;
	if (!take_access(run, found))
		return false;
	share_with_store(run, found);
	return true;
}

/* Time in the arithmetic just before an access is mostly spent on its address. */
static bool next_access(struct run *run, struct mn_x86_found *found)
{
	unsigned int i;

	for (i = 0; !run->insn.op; i++)
		if (i == MAX_TO_ACCESS ||
		    !(mn_x86_goes_on(&run->insn) ? advance_run(run) : follow_branch(run, !i)))
			return false;
	return take_access(run, found);
}

static enum mn_x86_verdict choose_access(const struct mn_x86_state *state,
				  const struct mn_x86_window *window, struct mn_x86_found *found)
{
	struct run run = { .window = window };
	const bool decoded = mn_x86_window_decode(window, MN_X86_HERE, &run.insn);
	enum mn_x86_past past;

	mn_x86_model_init(&run.model, state);
	/* A repeated instruction is interrupted in the middle of its work. */
	if (decoded && mn_x86_repeats(&run.insn) && take_access(&run, found))
		return MN_X86_INTERRUPTED;

	past = mn_x86_look_behind(&run.model, window, found);
	if (past == MN_X86_PAST_ACCESS ||
	    (past == MN_X86_PAST_EARLIER && !(decoded && run.insn.op)))
		return MN_X86_PRECEDING;
	if (past == MN_X86_PAST_LOST)
		return MN_X86_ADDRESS_LOST;
	if (!decoded)
		return MN_X86_UNDECODED;
	if (past == MN_X86_PAST_JUMP ? first_of_block(&run, found) : next_access(&run, found))
		return MN_X86_INTERRUPTED;
	return run.insn.refused || past == MN_X86_PAST_UNKNOWN ? MN_X86_UNDECODED :
								 MN_X86_NOT_MEMORY;
}

enum mn_x86_verdict mn_x86_locate(const struct mn_x86_state *state, struct mn_x86_access *access)
{
	struct mn_x86_window window;
	enum mn_x86_verdict verdict;
	struct mn_x86_found found;

	*access = (struct mn_x86_access){};
	if (!mn_x86_window_read(&window, state))
		return MN_X86_UNDECODED;

	verdict = choose_access(state, &window, &found);
	if (verdict > MN_X86_ADDRESS_LOST)
		return verdict;

	access->ip = found.insn.ip;
	access->size = found.insn.size;
	access->op = found.insn.op;
	if (verdict != MN_X86_ADDRESS_LOST)
		access->address = found.address;
	return verdict;
}
