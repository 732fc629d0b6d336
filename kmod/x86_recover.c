// SPDX-License-Identifier: GPL-2.0
/*
 * Go back through the instructions before the load until all that its address
 * was made from is known, then run them again.
 */

#include "x86_model.h"
#include "x86_recover.h"

/**
 * struct step - an instruction on the way back
 * @insn: the instruction
 * @result: what it left in its destination, if @has_result
 * @has_result: that is known without running it
 * @needed: it has to be run
 */
struct step {
	struct mn_x86_insn insn;
	u64 result;
	bool has_result;
	bool needed;
};

/* Updates @missing, the registers that are wanted but not known. */
static bool step_back(struct mn_x86_model *model, struct step *step, u16 *missing)
{
	const struct mn_x86_insn *insn = &step->insn;

	if (!mn_x86_goes_on(insn) && insn->action != MN_X86_BRANCH)
		return false;

	step->has_result = model->known & mn_x86_mask(insn->dest);
	if (step->has_result)
		step->result = model->gpr[insn->dest];
	step->needed = insn->writes & *missing;
	if (step->needed) {
		if (insn->action < MN_X86_MOV || (insn->op && model->memory_stale))
			return false;
		*missing = (*missing & ~insn->writes) | mn_x86_inputs(insn);
	}
	if (insn->op & MEMNODE_OP_STORE || insn->refused)
		model->memory_stale = true;
	mn_x86_unstep(model, insn);
	*missing &= ~model->known;
	return true;
}

static void step_again(struct mn_x86_model *model, const struct step *step)
{
	if (step->needed) {
		mn_x86_step(model, &step->insn);
		return;
	}
	model->known &= ~step->insn.writes;
	if (step->has_result)
		mn_x86_learn(model, step->insn.dest, step->result);
}

static bool gives_same_result(struct mn_x86_model *model, const struct mn_x86_insn *load)
{
	mn_x86_step(model, load);
	return mn_x86_knows(model, load->writes) &&
	       model->gpr[load->dest] == model->state->gpr[load->dest];
}

/* Returns how many instructions it took, or 0. Its frame is too large to share. */
static noinline unsigned int replay(const struct mn_x86_state *state,
				    const struct mn_x86_window *window,
				    const struct mn_x86_history *history,
				    const struct mn_x86_insn *load, u64 *address)
{
	struct step steps[MN_X86_MAX_HISTORY - 1];
	struct mn_x86_model model;
	u16 missing = load->writes;
	unsigned int depth, i;

	if (load->action < MN_X86_MOV || load->dest >= MN_X86_GPRS)
		return 0;

	mn_x86_model_init(&model, state);
	model.known &= ~missing;
	for (depth = 0; missing; depth++)
		if (depth + 1 >= history->count ||
		    !mn_x86_window_decode(window, history->starts[depth + 1], &steps[depth].insn) ||
		    !step_back(&model, &steps[depth], &missing))
			return 0;

	/* No load that is needed comes before a store. */
	model.memory_stale = false;
	for (i = depth; i > 0; i--)
		step_again(&model, &steps[i - 1]);

	return mn_x86_address(&model, load, address) && gives_same_result(&model, load) ? depth : 0;
}

/**
 * mn_x86_recover() - compute the address again
 * @state: the CPU just after @load
 * @window: the code
 * @history: begins with @load
 * @load: the instruction
 * @address: the result
 *
 * Return: true if memory at that address gives the result that the load had.
 */
bool mn_x86_recover(const struct mn_x86_state *state, const struct mn_x86_window *window,
		    const struct mn_x86_history *history, const struct mn_x86_insn *load,
		    u64 *address)
{
	const unsigned int depth = replay(state, window, history, load, address);

	return depth && !mn_x86_window_has_side_entry(window, history, depth);
}
