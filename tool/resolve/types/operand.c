// SPDX-License-Identifier: GPL-2.0
#include "resolve/types/globals.h"
#include "resolve/types/operand.h"
#include "resolve/types/verdict.h"
#include "util/macros.h"

static const struct variable_place *place_at(const struct moment *moment,
					     const struct step *step, size_t i)
{
	return &moment->routine->places[step->places[i]];
}

/* What the base register of a variable that is not in memory holds. */
static struct content base_content(const struct variable_place *place)
{
	struct content content = content_of_type(type_leaf_at(
		place->type, place->piece_offset, place->piece_size));

	/* An end pointer, say, tells nothing of what else its base reaches. */
	content.single = place->offset;
	return content_add(content, content_constant(-(uint64_t)place->offset));
}

/* Hears what the variables in memory say of @base + @distance. */
static void hear_memory(struct verdict *verdict, const struct moment *moment,
			const struct step *step, int8_t base,
			struct content distance)
{
	for (size_t i = 0; i < step->nr_places; i++) {
		const struct variable_place *place = place_at(moment, step, i);
		uint64_t inside = (uint64_t)distance.offset - place->offset;
		struct content pointer;

		if (base == FRAME_ADDRESS &&
		    place->base == step->frame_register)
			inside += step->frame_offset;
		else if (place->base != base)
			continue;
		if (!place->in_memory || inside >= place->piece_size)
			continue;
		pointer = content_address_of(place->type);
		pointer.offset = place->piece_offset + inside;
		pointer.stride = distance.stride;
		verdict_hear(verdict, pointer, BASIS_DECLARED,
			     base == FRAME_ADDRESS ? place->name : NULL);
	}
}

static void hear_register(struct verdict *verdict, const struct moment *moment,
			  int8_t number, struct content distance)
{
	const struct step *step = moment->step;

	for (size_t i = 0; i < step->nr_places; i++) {
		const struct variable_place *place = place_at(moment, step, i);

		if (place->base == number && !place->in_memory)
			verdict_hear(verdict,
				     content_add(base_content(place), distance),
				     BASIS_DECLARED, NULL);
	}
	verdict_hear(verdict,
		     content_add(moment->state->registers[number], distance),
		     BASIS_TRACED, NULL);
}

static void learn_pointer(const struct moment *moment, int8_t number)
{
	struct content *content = &moment->state->registers[number];
	struct verdict verdict = {};

	hear_register(&verdict, moment, number, content_constant(0));
	if (verdict.disputed)
		*content = UNKNOWN_CONTENT;
	else if (verdict.basis)
		*content = verdict.pointer;
}

void moment_learn(const struct moment *moment)
{
	const struct step *step = moment->step;
	uint32_t learnt = 0;

	for (size_t i = 0; i < step->nr_places; i++) {
		const struct variable_place *place = place_at(moment, step, i);
		struct content *content, declared;

		if (place->in_memory || place->offset ||
		    place->base == FRAME_ADDRESS)
			continue;
		content = &moment->state->registers[place->base];
		declared = base_content(place);
		if (declared.kind == CONTENT_POINTER &&
		    content->kind != CONTENT_FRAME &&
		    !(learnt & BIT(place->base))) {
			learn_pointer(moment, place->base);
			learnt |= BIT(place->base);
		}
		if (!content->declared)
			content->declared = declared.declared;
	}
}

struct content moment_register(const struct moment *moment, int8_t number)
{
	if (number == NO_REGISTER)
		return content_constant(0);
	if (number == moment->step->frame_register)
		return (struct content){
			.kind = CONTENT_FRAME,
			.offset = -(uint64_t)moment->step->frame_offset,
		};
	return moment->state->registers[number];
}

static struct content static_address(const struct moment *moment,
				     uint64_t address)
{
	struct type_finding global = globals_find(moment->types, address);

	if (global.cause)
		return UNKNOWN_CONTENT;
	return content_add(content_address_of(global.place.type),
			   content_constant(global.place.offset));
}

struct content moment_address(const struct moment *moment)
{
	const struct memory_operand *memory = &moment->step->instruction.memory;
	struct content index = moment_register(moment, memory->index);
	struct content sum;

	if (memory->kind != OPERAND_PLAIN)
		return UNKNOWN_CONTENT;
	if (memory->base == NO_REGISTER && memory->index == NO_REGISTER)
		return static_address(moment, memory->displacement);

	if (memory->base == memory->index)
		sum = content_scale(index, memory->scale + 1);
	else
		sum = content_add(moment_register(moment, memory->base),
				  content_scale(index, memory->scale));
	return content_add(sum, content_constant(memory->displacement));
}

/* A variable's place may begin only behind the store that puts it there. */
static struct type_finding frame_access(const struct moment *moment,
					struct content address)
{
	const struct routine *routine = moment->routine;
	const struct step *step = moment->step;
	const struct instruction *instruction = &step->instruction;
	struct verdict verdict = {};
	struct content held = UNKNOWN_CONTENT;

	if (instruction->action == ACTION_STORE &&
	    step + 1 < routine->steps + routine->nr_steps)
		step++;
	hear_memory(&verdict, moment, step, FRAME_ADDRESS, address);
	if (verdict.basis)
		return verdict_finding(&verdict);

	if (instruction->action != ACTION_STORE)
		held = machine_load(moment->state, address.offset,
				    instruction->memory.size);
	else if (instruction->source_kind == SOURCE_REGISTER)
		held = moment_register(moment, instruction->source);
	if (address.stride || !held.declared ||
	    held.declared->size != instruction->memory.size)
		return (struct type_finding){ .cause = CAUSE_STACK_TEMPORARY };
	return (struct type_finding){ .place.type = held.declared };
}

/* Takes @base for the pointer, and @other times @scale for a number. */
static void hear_base(struct verdict *verdict, const struct moment *moment,
		      int8_t base, int8_t other, uint8_t scale)
{
	const struct memory_operand *memory = &moment->step->instruction.memory;
	struct content distance = content_add(
		content_scale(moment_register(moment, other), scale),
		content_constant(memory->displacement));

	if (base == NO_REGISTER || distance.kind != CONTENT_NUMBER)
		return;
	hear_memory(verdict, moment, moment->step, base, distance);
	hear_register(verdict, moment, base, distance);
}

static struct type_finding plain_access(const struct moment *moment)
{
	const struct memory_operand *memory = &moment->step->instruction.memory;
	struct content address = moment_address(moment);
	struct type_finding on_stack = { .cause = CAUSE_NO_VARIABLE };
	struct verdict verdict = {};

	if (memory->base == NO_REGISTER && memory->index == NO_REGISTER)
		return globals_find(moment->types, memory->displacement);
	if (address.kind == CONTENT_FRAME) {
		on_stack = frame_access(moment, address);
		if (on_stack.cause != CAUSE_STACK_TEMPORARY)
			return on_stack;
	} else if (memory->base == STACK_REGISTER) {
		on_stack.cause = CAUSE_STACK_TEMPORARY;
	}

	hear_base(&verdict, moment, memory->base, memory->index, memory->scale);
	if (!verdict.basis && memory->scale == 1)
		hear_base(&verdict, moment, memory->index, memory->base, 1);
	if (!verdict.basis && on_stack.cause == CAUSE_STACK_TEMPORARY)
		return on_stack;
	return verdict_finding(&verdict);
}

struct type_finding moment_access(const struct moment *moment)
{
	const struct instruction *instruction = &moment->step->instruction;
	struct type_finding finding = { .cause = CAUSE_NO_OPERAND };

	if (instruction->action == ACTION_ADDRESS ||
	    instruction->action == ACTION_NOTHING)
		return finding;
	if (instruction->memory.kind == OPERAND_PLAIN)
		finding = plain_access(moment);
	else if (instruction->memory.kind == OPERAND_THREAD_LOCAL)
		finding.cause = CAUSE_THREAD_LOCAL;
	else if (instruction->uses_stack)
		finding.cause = CAUSE_STACK_TEMPORARY;
	finding.place.size = instruction->memory.size;
	return finding;
}
