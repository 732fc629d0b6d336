// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses the access that a timer sample stands for: the one just before the interrupt, or
 * the next. Documentation/dev/timer.rst explains the choices.
 */

#include "access/x86/insn.h"
#include "access/x86/locate.h"

/**
 * struct found - an access
 * @insn: the instruction
 * @address: what it accesses
 */
struct found {
	struct mn_x86_insn insn;
	u64 address;
};

enum past {
	PAST_ACCESS,	/* an access, at a known address */
	PAST_LOST,	/* an access that overwrote its address */
	PAST_EARLIER,	/* a load, and then a little arithmetic */
	PAST_PLAIN,	/* the instruction before, which has no access */
	PAST_JUMP,	/* a block of straight code starts here */
	PAST_UNKNOWN,
};

/* Picks one of two accesses. The registers differ from one sample to the next. */
static bool toss(const struct mn_x86_state *state)
{
	u64 hash = 0;
	unsigned int i;

	for (i = 0; i < MN_X86_GPRS; i++)
		hash = (hash ^ hash >> 29 ^ state->gpr[i]) * 0xd1342543de82ef95ULL;
	return hash >> 63;
}

/*
 * The address of a load that has overwritten one of its own address registers: go back
 * until all that the address was made from is known, then run those instructions again.
 */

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

/*
 * Compute the address of @load, with which @history begins, again. Returns true if memory
 * at *@address gives the result that the load had.
 */
static noinline bool recover_address(const struct mn_x86_state *state,
				     const struct mn_x86_window *window,
				     const struct mn_x86_history *history,
				     const struct mn_x86_insn *load, u64 *address)
{
	const unsigned int depth = replay(state, window, history, load, address);

	return depth && !mn_x86_window_has_side_entry(window, history, depth);
}

/*
 * The CPU came to the interrupted instruction from the one before it, or by a
 * branch. An access is reported when the other ways in are ruled out.
 */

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
	struct found *found;
	unsigned int fused;
	unsigned int others;
};

static bool address_survives(const struct mn_x86_insn *insn)
{
	return !(insn->writes & mn_x86_address_inputs(insn));
}

static bool is_same_access(const struct found *a, const struct found *b)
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
	struct found test = {};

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
static enum past after_string(struct search *search)
{
	const struct mn_x86_state *state = search->state;
	struct found *found = search->found, store;
	const s64 back = state->flags & MN_X86_DF ? found->insn.size : -found->insn.size;
	u64 loaded, stored;

	if (found->insn.action == MN_X86_STRING_READ ||
	    (mn_x86_repeats(&found->insn) && state->gpr[MN_X86_CX]))
		return PAST_UNKNOWN;

	found->insn.displacement = back;
	mn_x86_address(search->now, &found->insn, &found->address);
	if (found->insn.action == MN_X86_STOS)
		return mn_x86_weigh(state, &found->insn, found->address) == MN_X86_CONFIRMED ?
		       PAST_ACCESS : PAST_UNKNOWN;

	store = *found;
	mn_x86_select_destination(&store.insn);
	mn_x86_address(search->now, &store.insn, &store.address);
	if (!mn_x86_load(state, found->address, found->insn.size, &loaded) ||
	    !mn_x86_load(state, store.address, store.insn.size, &stored) || loaded != stored)
		return PAST_UNKNOWN;
	if (toss(state))
		*found = store;
	return PAST_ACCESS;
}

/* @after has the registers just after the load of @found. */
static bool load_fits(const struct mn_x86_model *after, const struct found *found)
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
	struct found *found = search->found;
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
static enum past after_straight_code(struct search *search, const struct mn_x86_history *history)
{
	struct found *found = search->found;
	const struct mn_x86_insn *insn = &found->insn;

	if (insn->refused && !insn->op)
		return PAST_UNKNOWN;
	if (!insn->op)
		return after_skid(search, history) ? PAST_EARLIER : PAST_PLAIN;
	if (mn_x86_is_string(insn))
		return after_string(search);
	if (!address_survives(insn))
		return recover_address(search->state, search->window, history, insn,
				      &found->address) ? PAST_ACCESS : PAST_LOST;

	mn_x86_address(search->now, insn, &found->address);
	return mn_x86_weigh(search->state, insn, found->address) == MN_X86_REFUTED ?
	       PAST_JUMP : PAST_ACCESS;
}

/* @found is set for an access, and its instruction also if the address is lost. */
static noinline enum past look_behind(const struct mn_x86_model *now,
				      const struct mn_x86_window *window, struct found *found)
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
		return PAST_JUMP;

	if (!mn_x86_window_history(window, MN_X86_HERE, &history) || !history.count ||
	    !mn_x86_window_decode(window, history.starts[0], &before))
		return search.fused ? PAST_ACCESS : PAST_UNKNOWN;

	if (before.action == MN_X86_BRANCH) {
		if (!mn_x86_condition_holds(before.condition, now->state->flags))
			add_branch(&search, &history);
	} else if (!search.fused && mn_x86_goes_on(&before)) {
		found->insn = before;
		return after_straight_code(&search, &history);
	}
	return search.fused && !search.others ? PAST_ACCESS : PAST_JUMP;
}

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

static bool take_access(const struct run *run, struct found *found)
{
	found->insn = run->insn;
	if (mn_x86_repeats(&run->insn) &&
	    !(mn_x86_knows(&run->model, BIT(MN_X86_CX)) && run->model.gpr[MN_X86_CX]))
		return false;
	if (run->insn.action == MN_X86_MOVS && toss(run->model.state))
		mn_x86_select_destination(&found->insn);
	return run->insn.op && mn_x86_address(&run->model, &found->insn, &found->address);
}

/* Or else a load, change and store of one variable would only ever show as a load. */
static void share_with_store(struct run *run, struct found *load)
{
	struct found store;
	unsigned int i;

	if (load->insn.op != MEMNODE_OP_LOAD || !toss(run->model.state))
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
static bool first_of_block(struct run *run, struct found *found)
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
static bool next_access(struct run *run, struct found *found)
{
	unsigned int i;

	for (i = 0; !run->insn.op; i++)
		if (i == MAX_TO_ACCESS ||
		    !(mn_x86_goes_on(&run->insn) ? advance_run(run) : follow_branch(run, !i)))
			return false;
	return take_access(run, found);
}

static enum mn_x86_verdict choose_access(const struct mn_x86_state *state,
					 const struct mn_x86_window *window, struct found *found)
{
	struct run run = { .window = window };
	const bool decoded = mn_x86_window_decode(window, MN_X86_HERE, &run.insn);
	enum past past;

	mn_x86_model_init(&run.model, state);
	/* A repeated instruction is interrupted in the middle of its work. */
	if (decoded && mn_x86_repeats(&run.insn) && take_access(&run, found))
		return MN_X86_INTERRUPTED;

	past = look_behind(&run.model, window, found);
	if (past == PAST_ACCESS ||
	    (past == PAST_EARLIER && !(decoded && run.insn.op)))
		return MN_X86_PRECEDING;
	if (past == PAST_LOST)
		return MN_X86_ADDRESS_LOST;
	if (!decoded)
		return MN_X86_UNDECODED;
	if (past == PAST_JUMP ? first_of_block(&run, found) : next_access(&run, found))
		return MN_X86_INTERRUPTED;
	return run.insn.refused || past == PAST_UNKNOWN ? MN_X86_UNDECODED :
								 MN_X86_NOT_MEMORY;
}

enum mn_x86_verdict mn_x86_locate(const struct mn_x86_state *state, struct mn_x86_access *access)
{
	struct mn_x86_window window;
	enum mn_x86_verdict verdict;
	struct found found;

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
