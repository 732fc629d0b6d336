// SPDX-License-Identifier: GPL-2.0
/*
 * A forward data-flow analysis. The state at the start of a block is what all
 * paths to it agree on. It only ever loses knowledge, so the iteration ends.
 */
#include <stdlib.h>

#include "resolve/types/flow.h"
#include "resolve/types/operand.h"
#include "util/alloc.h"

struct block {
	struct machine_state *entry; /* NULL until a path has reached it */
	bool pending;
};

struct flow {
	struct routine routine;
	struct dwarf_types *types;
	struct block *blocks; /* by their first step */
	struct type_finding *findings; /* by step */
};

static struct content loaded(const struct moment *moment,
			     const struct type_finding *access)
{
	const struct type_place *place = &access->place;
	struct content address = moment_address(moment);
	struct content content = UNKNOWN_CONTENT;

	if (!access->cause)
		content = content_of_type(
			type_leaf_at(place->type, place->offset, place->size));
	if (content.kind == CONTENT_NUMBER && address.kind == CONTENT_FRAME &&
	    !address.stride && !access->variable)
		return machine_load(moment->state, address.offset, place->size);
	return content;
}

static struct content source_of(const struct moment *moment,
				const struct type_finding *access)
{
	const struct instruction *instruction = &moment->step->instruction;

	switch (instruction->source_kind) {
	case SOURCE_REGISTER:
		return moment_register(moment, instruction->source);
	case SOURCE_IMMEDIATE:
		return content_constant(instruction->immediate);
	case SOURCE_MEMORY:
		return loaded(moment, access);
	default:
		return UNKNOWN_CONTENT;
	}
}

static struct content returned(const struct moment *moment)
{
	const struct instruction *call = &moment->step->instruction;
	const struct placed_die *callee;
	Dwarf_Die die;

	if (call->source_kind != SOURCE_IMMEDIATE)
		return UNKNOWN_CONTENT;
	callee = dwarf_index_function(moment->types->index, call->immediate);
	if (!callee)
		return UNKNOWN_CONTENT;
	die = callee->die;
	if (type_real(dwarf_types_of(moment->types, &die))->kind !=
	    TYPE_POINTER)
		return UNKNOWN_CONTENT;
	return content_of_type(dwarf_types_of(moment->types, &die));
}

/* A number that is not constant may be another pointer into the same array. */
static struct content difference(struct content a, struct content b)
{
	if (b.kind != CONTENT_NUMBER ||
	    (a.kind != CONTENT_NUMBER && b.stride == 1))
		return UNKNOWN_CONTENT;
	return content_add(a, content_scale(b, -1));
}

static struct content result_of(const struct moment *moment,
				const struct type_finding *access)
{
	const struct instruction *instruction = &moment->step->instruction;
	struct content target = moment_register(moment, instruction->target);
	struct content source = source_of(moment, access);

	switch (instruction->action) {
	case ACTION_MOVE:
	case ACTION_STORE:
		return source;
	case ACTION_MAYBE_MOVE:
		content_merge(&target, &source);
		return target;
	case ACTION_ADD:
		if (instruction->source == instruction->target)
			return content_scale(target, 2);
		return content_add(target, source);
	case ACTION_SUBTRACT:
		return difference(target, source);
	case ACTION_SCALE:
		return content_scale(source, instruction->immediate);
	case ACTION_ADDRESS:
		return moment_address(moment);
	case ACTION_CALL:
		return returned(moment);
	default:
		return UNKNOWN_CONTENT;
	}
}

static void execute(const struct moment *moment,
		    const struct type_finding *access)
{
	const struct instruction *instruction = &moment->step->instruction;
	struct content result = result_of(moment, access);
	struct content address = moment_address(moment);
	struct machine_state *state = moment->state;

	if (instruction->narrow && result.kind != CONTENT_NUMBER)
		result = UNKNOWN_CONTENT;
	if (instruction->memory.written && address.kind == CONTENT_FRAME &&
	    !address.stride)
		machine_store(state, (struct slot){ address.offset,
						    instruction->memory.size,
						    result });

	for (int i = 0; i < NR_REGISTERS; i++) {
		if (instruction->clobbers & BIT(i))
			state->registers[i] = UNKNOWN_CONTENT;
	}
	if (instruction->action == ACTION_CALL)
		state->registers[RESULT_REGISTER] = result;
	else if (instruction->action != ACTION_OTHER &&
		 instruction->target != NO_REGISTER)
		state->registers[instruction->target] = result;
}

static struct moment moment_at(struct flow *flow, size_t index,
			       struct machine_state *state)
{
	return (struct moment){ &flow->routine, &flow->routine.steps[index],
				flow->types, state };
}

static void reach(struct flow *flow, size_t index,
		  const struct machine_state *state)
{
	struct block *block;

	if (index == NO_STEP)
		return;
	block = &flow->blocks[index];
	if (block->entry) {
		block->pending |= machine_merge(block->entry, state);
		return;
	}
	block->entry = xzalloc(1, sizeof(*block->entry));
	*block->entry = *state;
	block->pending = true;
}

static void run_block(struct flow *flow, size_t index)
{
	struct machine_state state = *flow->blocks[index].entry;
	const struct routine *routine = &flow->routine;
	const struct instruction *last;

	flow->blocks[index].pending = false;
	do {
		struct moment moment = moment_at(flow, index, &state);

		last = &moment.step->instruction;
		moment_learn(&moment);
		flow->findings[index] = moment_access(&moment);
		execute(&moment, &flow->findings[index]);
	} while (++index < routine->nr_steps &&
		 !routine->steps[index].starts_block);

	reach(flow, routine_jump_target(routine, &routine->steps[index - 1]),
	      &state);
	if (last->action != ACTION_JUMP && last->action != ACTION_STOP)
		reach(flow, routine_find(routine, last->address + last->length),
		      &state);
}

static void settle(struct flow *flow)
{
	for (bool again = true; again;) {
		again = false;
		for (size_t i = 0; i < flow->routine.nr_steps; i++) {
			again |= flow->blocks[i].pending;
			if (flow->blocks[i].pending)
				run_block(flow, i);
		}
	}
}

static void enter_blind(struct flow *flow, size_t index)
{
	struct machine_state state;

	machine_forget(&state);
	reach(flow, index, &state);
}

/* Padding behind a jump never runs, and must not blind the block after it. */
static bool is_padding(const struct routine *routine, size_t index)
{
	do {
		if (routine->steps[index].instruction.action != ACTION_NOTHING)
			return false;
	} while (++index < routine->nr_steps &&
		 !routine->steps[index].starts_block);
	return true;
}

/* Nothing is known where a jump table, an exception or the like leads. */
static void run(struct flow *flow)
{
	const struct routine *routine = &flow->routine;

	enter_blind(flow, routine_find(routine, routine->entry));
	for (size_t i = 0; i < routine->nr_steps; i++) {
		if (routine->steps[i].in_jump_table)
			enter_blind(flow, i);
	}
	settle(flow);

	for (size_t i = 0; i < routine->nr_steps; i++) {
		if (!routine->steps[i].starts_block || flow->blocks[i].entry ||
		    is_padding(routine, i))
			continue;
		enter_blind(flow, i);
		settle(flow);
	}
}

static void keep_access(struct typed_function *result,
			const struct instruction *instruction,
			const struct type_finding *finding)
{
	if (instruction->action == ACTION_NOTHING ||
	    finding->cause == CAUSE_NO_OPERAND)
		return;
	*array_push(result->accesses, result->count) = (struct typed_access){
		.range = { instruction->address, instruction->address + 1 },
		.finding = *finding,
		.pushes = instruction->uses_stack &&
			  !instruction->memory.written,
	};
}

void flow_analyze(struct typed_function *result,
		  const struct binary_view *binary, Dwarf_Die *function)
{
	struct flow flow = { .types = binary->types };
	size_t count;

	*result = (struct typed_function){};
	routine_load(&flow.routine, binary, function);
	count = flow.routine.nr_steps;
	flow.blocks = xzalloc(count + 1, sizeof(*flow.blocks));
	flow.findings = xzalloc(count + 1, sizeof(*flow.findings));
	run(&flow);

	for (size_t i = 0; i < count; i++) {
		keep_access(result, &flow.routine.steps[i].instruction,
			    &flow.findings[i]);
		free(flow.blocks[i].entry);
	}
	free(flow.findings);
	free(flow.blocks);
	routine_free(&flow.routine);
}
