// SPDX-License-Identifier: GPL-2.0
/*
 * The CPU came to the interrupted instruction from the one before it, or by a
 * branch. An access is reported when the other ways in are ruled out.
 */

#include "x86_behind.h"
#include "x86_evidence.h"
#include "x86_recover.h"

/* Bounds the work. A place with more ways in is hardly ever settled. */
#define MAX_BRANCHES	4
/* How many instructions a CPU may retire with a slow access, before it takes an interrupt. */
#define MAX_SKID	3

/**
 * struct search - what is known of the ways in by a branch, taken or not
 * @state: the CPU
 * @window: the code
 * @now: its registers
 * @found: the access that was fused with such a branch
 * @fused: how many ways end in that access
 * @others: how many are possible that do not
 */
struct search {
	const struct mn_x86_state *state;
	const struct mn_x86_window *window;
	const struct mn_x86_model *now;
	struct mn_x86_found *found;
	unsigned int fused;
	unsigned int others;
};

static bool address_survives(const struct mn_x86_insn *insn)
{
	return !(insn->writes & mn_x86_address_inputs(insn));
}

static bool is_same_access(const struct mn_x86_found *a, const struct mn_x86_found *b)
{
	return a->address == b->address && a->insn.size == b->insn.size && a->insn.op == b->insn.op;
}

/*
 * A CPU fuses a comparison with the branch after it, and takes no interrupt
 * between them. @history begins with a branch whose direction fits the flags.
 */
static void add_branch(struct search *search, const struct mn_x86_history *history)
{
	enum mn_x86_evidence evidence = MN_X86_POSSIBLE;
	struct mn_x86_found test = {};

	if (history->count >= 2 &&
	    mn_x86_window_decode(search->window, history->starts[1], &test.insn) &&
	    test.insn.action >= MN_X86_ADD && address_survives(&test.insn) &&
	    mn_x86_address(search->now, &test.insn, &test.address))
		evidence = mn_x86_weigh(search->state, &test.insn, test.address);

	if (evidence == MN_X86_REFUTED)
		return;
	if (evidence == MN_X86_CONFIRMED && test.insn.op &&
	    (!search->fused || is_same_access(search->found, &test))) {
		*search->found = test;
		search->fused++;
	} else {
		search->others++;
	}
}

static void add_taken_branches(struct search *search)
{
	struct mn_x86_branch branch = {};
	struct mn_x86_history history;
	unsigned int tried = 0;

	while (!search->others &&
	       mn_x86_window_next_branch(search->window, MN_X86_HERE, MN_X86_HERE, &branch)) {
		if (branch.condition != MN_X86_ALWAYS &&
		    !mn_x86_condition_holds(branch.condition, search->state->flags))
			continue;
		if (++tried > MAX_BRANCHES)
			search->others++;
		else if (!mn_x86_window_confirm(search->window, &branch, &history))
			continue;
		else if (branch.condition == MN_X86_ALWAYS)
			search->others++;
		else
			add_branch(search, &history);
	}
}

/* The last element that MOVS or STOS moved. With a count of 0, there was none. */
static enum mn_x86_past after_string(struct search *search)
{
	const struct mn_x86_state *state = search->state;
	struct mn_x86_found *found = search->found, store;
	const s64 back = state->flags & MN_X86_DF ? found->insn.size : -found->insn.size;
	u64 loaded, stored;

	if (found->insn.action == MN_X86_STRING_READ ||
	    (mn_x86_repeats(&found->insn) && state->gpr[MN_X86_CX]))
		return MN_X86_PAST_UNKNOWN;

	found->insn.displacement = back;
	mn_x86_address(search->now, &found->insn, &found->address);
	if (found->insn.action == MN_X86_STOS)
		return mn_x86_weigh(state, &found->insn, found->address) == MN_X86_CONFIRMED ?
		       MN_X86_PAST_ACCESS : MN_X86_PAST_UNKNOWN;

	store = *found;
	mn_x86_select_destination(&store.insn);
	mn_x86_address(search->now, &store.insn, &store.address);
	if (!mn_x86_load(state, found->address, found->insn.size, &loaded) ||
	    !mn_x86_load(state, store.address, store.insn.size, &stored) || loaded != stored)
		return MN_X86_PAST_UNKNOWN;
	if (mn_x86_toss(state))
		*found = store;
	return MN_X86_PAST_ACCESS;
}

/* @after has the registers just after the load of @found. */
static bool load_fits(const struct mn_x86_model *after, const struct mn_x86_found *found)
{
	const struct mn_x86_insn *insn = &found->insn;
	u64 memory;

	if (!mn_x86_load(after->state, found->address, insn->size, &memory))
		return false;
	if ((insn->action != MN_X86_MOV && insn->action != MN_X86_MOVSX) || insn->width < 4 ||
	    !(after->known & mn_x86_mask(insn->dest)))
		return true;
	return mn_x86_compute(insn, 0, memory) == after->gpr[insn->dest];
}

/* The load before the arithmetic and untaken branches that @history begins with. */
static noinline bool after_skid(struct search *search, const struct mn_x86_history *history)
{
	struct mn_x86_found *found = search->found;
	struct mn_x86_model model = *search->now;
	struct mn_x86_insn *insn = &found->insn;
	unsigned int depth = 0;

	if (mn_x86_weigh(search->state, insn, 0) == MN_X86_REFUTED)
		return false;
	while (!insn->op) {
		if (insn->refused || (!mn_x86_goes_on(insn) && insn->action != MN_X86_BRANCH))
			return false;
		mn_x86_unstep(&model, insn);
		if (++depth > MAX_SKID || depth == history->count ||
		    !mn_x86_window_decode(search->window, history->starts[depth], insn))
			return false;
	}
	return insn->op == MEMNODE_OP_LOAD && mn_x86_goes_on(insn) && !mn_x86_is_string(insn) &&
	       address_survives(insn) && mn_x86_address(&model, insn, &found->address) &&
	       load_fits(&model, found) &&
	       !mn_x86_window_has_side_entry(search->window, history, depth);
}

/* No branch in sight leads here, but one from afar may. */
static enum mn_x86_past after_straight_code(struct search *search,
					    const struct mn_x86_history *history)
{
	struct mn_x86_found *found = search->found;
	const struct mn_x86_insn *insn = &found->insn;

	if (insn->refused && !insn->op)
		return MN_X86_PAST_UNKNOWN;
	if (!insn->op)
		return after_skid(search, history) ? MN_X86_PAST_EARLIER : MN_X86_PAST_PLAIN;
	if (mn_x86_is_string(insn))
		return after_string(search);
	if (!address_survives(insn))
		return mn_x86_recover(search->state, search->window, history, insn,
				      &found->address) ? MN_X86_PAST_ACCESS : MN_X86_PAST_LOST;

	mn_x86_address(search->now, insn, &found->address);
	return mn_x86_weigh(search->state, insn, found->address) == MN_X86_REFUTED ?
	       MN_X86_PAST_JUMP : MN_X86_PAST_ACCESS;
}

/* @found is set for an access, and its instruction also if the address is lost. */
enum mn_x86_past mn_x86_look_behind(const struct mn_x86_model *now,
				    const struct mn_x86_window *window, struct mn_x86_found *found)
{
	struct search search = {
		.state = now->state,
		.window = window,
		.now = now,
		.found = found,
	};
	struct mn_x86_history history;
	struct mn_x86_insn before;

	add_taken_branches(&search);
	if (search.others)
		return MN_X86_PAST_JUMP;

	if (!mn_x86_window_history(window, MN_X86_HERE, &history) || !history.count ||
	    !mn_x86_window_decode(window, history.starts[0], &before))
		return search.fused ? MN_X86_PAST_ACCESS : MN_X86_PAST_UNKNOWN;

	if (before.action == MN_X86_BRANCH) {
		if (!mn_x86_condition_holds(before.condition, now->state->flags))
			add_branch(&search, &history);
	} else if (!search.fused && mn_x86_goes_on(&before)) {
		found->insn = before;
		return after_straight_code(&search, &history);
	}
	return search.fused && !search.others ? MN_X86_PAST_ACCESS : MN_X86_PAST_JUMP;
}
