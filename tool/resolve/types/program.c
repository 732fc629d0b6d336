// SPDX-License-Identifier: GPL-2.0
/*
 * Types the accesses of one program, library or kernel. Each function gets one
 * forward data-flow analysis, which follows pointers from DWARF's variables to
 * the instructions that use them.
 *
 * The state at the start of a block is the join of all paths to it. A join only
 * loses information, so the iteration ends.
 */
#include "resolve/types/program.h"

#include "resolve/types/operand.h"
#include "util/alloc.h"

struct typed_access {
	struct address_range range; /* of the instruction */
	struct type_result result;
	bool pushes; /* its operand is what it loads; a store goes to the stack */
};

struct typed_function {
	struct typed_access *accesses; /* by address */
	size_t count;
};

struct program {
	struct dwarf_types types;
	struct binary_view binary;
	struct hash_table functions; /* those analyzed so far, by DIE */
	bool is_x86_64;
};

struct block {
	struct abstract_state *entry; /* NULL until a path has reached it */
	bool pending;
};

struct flow {
	struct disassembly code;
	struct dwarf_types *types;
	struct block *blocks; /* by their first step */
	struct type_result *results; /* by step */
};

static struct abstract_value loaded(const struct point *point,
				    const struct type_result *access)
{
	const struct type_place *place = &access->place;
	struct abstract_value address = point_address(point);
	struct abstract_value value = UNKNOWN_VALUE;

	if (!access->cause)
		value = abstract_of_type(
			type_leaf_at(place->type, place->offset, place->size));
	if (value.kind == ABSTRACT_NUMBER && address.kind == ABSTRACT_FRAME &&
	    !address.stride && !access->variable)
		return state_load(point->state, address.offset, place->size);
	return value;
}

static struct abstract_value source_of(const struct point *point,
				       const struct type_result *access)
{
	const struct instruction *instruction = &point->step->instruction;

	switch (instruction->source_kind) {
	case SOURCE_REGISTER:
		return point_register(point, instruction->source);
	case SOURCE_IMMEDIATE:
		return abstract_constant(instruction->immediate);
	case SOURCE_MEMORY:
		return loaded(point, access);
	default:
		return UNKNOWN_VALUE;
	}
}

static struct abstract_value returned(const struct point *point)
{
	const struct instruction *call = &point->step->instruction;
	const struct placed_die *callee;
	Dwarf_Die die;

	if (call->source_kind != SOURCE_IMMEDIATE)
		return UNKNOWN_VALUE;
	callee = dwarf_types_function(point->types, call->immediate);
	if (!callee)
		return UNKNOWN_VALUE;
	die = callee->die;
	if (type_real(dwarf_types_of(point->types, &die))->kind != TYPE_POINTER)
		return UNKNOWN_VALUE;
	return abstract_of_type(dwarf_types_of(point->types, &die));
}

/* A number that is not constant may be another pointer into the same array. */
static struct abstract_value difference(struct abstract_value a,
					struct abstract_value b)
{
	if (b.kind != ABSTRACT_NUMBER ||
	    (a.kind != ABSTRACT_NUMBER && b.stride == 1))
		return UNKNOWN_VALUE;
	return abstract_add(a, abstract_scale(b, -1));
}

static struct abstract_value result_of(const struct point *point,
				       const struct type_result *access)
{
	const struct instruction *instruction = &point->step->instruction;
	struct abstract_value target = point_register(point,
						      instruction->target);
	struct abstract_value source = source_of(point, access);

	switch (instruction->action) {
	case ACTION_MOVE:
	case ACTION_STORE:
		return source;
	case ACTION_MAYBE_MOVE:
		abstract_join(&target, &source);
		return target;
	case ACTION_ADD:
		if (instruction->source == instruction->target)
			return abstract_scale(target, 2);
		return abstract_add(target, source);
	case ACTION_SUBTRACT:
		return difference(target, source);
	case ACTION_SCALE:
		return abstract_scale(source, instruction->immediate);
	case ACTION_ADDRESS:
		return point_address(point);
	case ACTION_CALL:
		return returned(point);
	default:
		return UNKNOWN_VALUE;
	}
}

static void execute(const struct point *point, const struct type_result *access)
{
	const struct instruction *instruction = &point->step->instruction;
	struct abstract_value result = result_of(point, access);
	struct abstract_value address = point_address(point);
	struct abstract_state *state = point->state;

	if (instruction->narrow && result.kind != ABSTRACT_NUMBER)
		result = UNKNOWN_VALUE;
	if (instruction->memory.written && address.kind == ABSTRACT_FRAME &&
	    !address.stride)
		state_store(state, (struct stack_slot){
					   address.offset,
					   instruction->memory.size, result });

	for (int i = 0; i < NR_REGISTERS; i++) {
		if (instruction->clobbers & BIT(i))
			state->registers[i] = UNKNOWN_VALUE;
	}
	if (instruction->action == ACTION_CALL)
		state->registers[RESULT_REGISTER] = result;
	else if (instruction->action != ACTION_OTHER &&
		 instruction->target != NO_REGISTER)
		state->registers[instruction->target] = result;
}

static struct point point_at(struct flow *flow, size_t index,
			     struct abstract_state *state)
{
	return (struct point){ &flow->code, &flow->code.steps[index],
			       flow->types, state };
}

static void reach(struct flow *flow, size_t index,
		  const struct abstract_state *state)
{
	struct block *block;

	if (index == NO_STEP)
		return;
	block = &flow->blocks[index];
	if (block->entry) {
		block->pending |= state_join(block->entry, state);
		return;
	}
	block->entry = xzalloc(1, sizeof(*block->entry));
	*block->entry = *state;
	block->pending = true;
}

static void run_block(struct flow *flow, size_t index)
{
	struct abstract_state state = *flow->blocks[index].entry;
	const struct disassembly *code = &flow->code;
	const struct instruction *last;

	flow->blocks[index].pending = false;
	do {
		struct point point = point_at(flow, index, &state);

		last = &point.step->instruction;
		point_apply_dwarf(&point);
		flow->results[index] = point_access(&point);
		execute(&point, &flow->results[index]);
	} while (++index < code->nr_steps && !code->steps[index].starts_block);

	reach(flow, disassembly_jump_target(code, &code->steps[index - 1]),
	      &state);
	if (last->action != ACTION_JUMP && last->action != ACTION_STOP)
		reach(flow,
		      disassembly_find(code, last->address + last->length),
		      &state);
}

static void run_to_fixed_point(struct flow *flow)
{
	for (bool again = true; again;) {
		again = false;
		for (size_t i = 0; i < flow->code.nr_steps; i++) {
			again |= flow->blocks[i].pending;
			if (flow->blocks[i].pending)
				run_block(flow, i);
		}
	}
}

static void enter_unknown(struct flow *flow, size_t index)
{
	struct abstract_state state;

	state_init(&state);
	reach(flow, index, &state);
}

/* Padding never runs, and must not make the next block's state unknown. */
static bool is_padding(const struct disassembly *code, size_t index)
{
	do {
		if (code->steps[index].instruction.action != ACTION_NOTHING)
			return false;
	} while (++index < code->nr_steps && !code->steps[index].starts_block);
	return true;
}

/* Nothing is known where a jump table, an exception or the like leads. */
static void run_all_blocks(struct flow *flow)
{
	const struct disassembly *code = &flow->code;

	enter_unknown(flow, disassembly_find(code, code->entry));
	for (size_t i = 0; i < code->nr_steps; i++) {
		if (code->steps[i].in_jump_table)
			enter_unknown(flow, i);
	}
	run_to_fixed_point(flow);

	for (size_t i = 0; i < code->nr_steps; i++) {
		if (!code->steps[i].starts_block || flow->blocks[i].entry ||
		    is_padding(code, i))
			continue;
		enter_unknown(flow, i);
		run_to_fixed_point(flow);
	}
}

static void keep_access(struct typed_function *typed,
			const struct instruction *instruction,
			const struct type_result *type)
{
	if (instruction->action == ACTION_NOTHING ||
	    type->cause == CAUSE_NO_OPERAND)
		return;
	*array_push(typed->accesses, typed->count) = (struct typed_access){
		.range = { instruction->address, instruction->address + 1 },
		.result = *type,
		.pushes = instruction->uses_stack &&
			  !instruction->memory.written,
	};
}

static void flow_analyze(struct typed_function *typed,
			 const struct binary_view *binary, Dwarf_Die *function)
{
	struct flow flow = { .types = binary->types };
	size_t count;

	disassembly_load(&flow.code, binary, function);
	count = flow.code.nr_steps;
	flow.blocks = xzalloc(count + 1, sizeof(*flow.blocks));
	flow.results = xzalloc(count + 1, sizeof(*flow.results));
	run_all_blocks(&flow);

	for (size_t i = 0; i < count; i++) {
		keep_access(typed, &flow.code.steps[i].instruction,
			    &flow.results[i]);
		free(flow.blocks[i].entry);
	}
	free(flow.results);
	free(flow.blocks);
	disassembly_free(&flow.code);
}

struct program *program_new(Elf *elf, Dwarf *dwarf, Dwarf_CFI *cfi,
			    struct type_pool *pool)
{
	struct program *program = xzalloc(1, sizeof(*program));
	GElf_Ehdr header;

	dwarf_types_load(&program->types, dwarf, pool);
	program->binary = (struct binary_view){ elf, cfi ?: dwarf_getcfi(dwarf),
						&program->types };
	program->is_x86_64 = gelf_getehdr(elf, &header) &&
			     header.e_machine == EM_X86_64;
	return program;
}

static void free_function(void *item)
{
	struct typed_function *function = item;

	free(function->accesses);
	free(function);
}

void program_free(struct program *program)
{
	if (!program)
		return;
	hash_free(&program->functions, free_function);
	dwarf_types_free(&program->types);
	free(program);
}

bool program_is_damaged(const struct program *program)
{
	return program->types.damaged;
}

static bool is_in_section(Elf *elf, const char *name, uint64_t address)
{
	Elf_Scn *section = elf_section_by_name(elf, name);
	GElf_Shdr header;

	return section && gelf_getshdr(section, &header) &&
	       address - header.sh_addr < header.sh_size;
}

/* DWARF does not describe the GOT, but the ABI does: it holds addresses. */
static struct type_result got_slot(struct program *program, uint64_t address)
{
	struct type_pool *pool = program->types.pool;
	struct type *slot = type_pointer(pool, type_opaque(pool, "void"));

	return (struct type_result){
		.place = { .type = slot, .offset = address % slot->size },
		.variable = "_GLOBAL_OFFSET_TABLE_",
	};
}

struct type_result program_global(struct program *program, uint64_t address)
{
	const struct type_result result = dwarf_types_global(&program->types,
							     address);
	Elf *elf = program->binary.elf;

	if (result.cause && (is_in_section(elf, ".got", address) ||
			     is_in_section(elf, ".got.plt", address)))
		return got_slot(program, address);
	return result;
}

static const struct typed_function *analyze(struct program *program,
					    Dwarf_Die die)
{
	struct typed_function *function = hash_get(&program->functions,
						   (uintptr_t)die.addr);

	if (!function) {
		function = xzalloc(1, sizeof(*function));
		flow_analyze(function, &program->binary, &die);
		hash_put(&program->functions, (uintptr_t)die.addr, function);
	}
	return function;
}

struct type_result program_access(struct program *program, uint64_t instruction,
				  bool is_store)
{
	const struct placed_die *owner = dwarf_types_function(&program->types,
							      instruction);
	const struct typed_function *function;
	const struct typed_access *access;

	if (!owner)
		return no_type(CAUSE_NO_FUNCTION);
	if (!program->is_x86_64)
		return no_type(CAUSE_NO_OPERAND);

	function = analyze(program, owner->die);
	access = address_range_find(function->accesses, function->count,
				    sizeof(*access), instruction);
	if (!access)
		return no_type(CAUSE_NO_OPERAND);
	if (access->pushes && is_store)
		return no_type(CAUSE_STACK_TEMPORARY);
	return access->result;
}

struct type *program_type(struct program *program, const char *name)
{
	return dwarf_types_find(&program->types, name);
}
