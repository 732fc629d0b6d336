// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>
#include <stdlib.h>

#include "resolve/symbols/elf_file.h"
#include "resolve/types/flow.h"
#include "resolve/types/globals.h"
#include "resolve/types/program.h"
#include "util/alloc.h"

struct analysis {
	const void *die; /* the address of the function's */
	struct typed_function function;
};

struct program {
	struct dwarf_index index;
	struct dwarf_types types;
	struct binary_view binary;
	struct hash_table analyses;
	bool is_x86_64;
};

struct program *program_new(Elf *elf, Dwarf *dwarf, Dwarf_CFI *cfi,
			    struct type_pool *pool)
{
	struct program *program = xzalloc(1, sizeof(*program));
	GElf_Ehdr header;

	dwarf_index_build(&program->index, dwarf);
	program->types.index = &program->index;
	program->types.pool = pool;
	program->binary = (struct binary_view){ elf,
						cfi ? cfi : dwarf_getcfi(dwarf),
						&program->types };
	program->is_x86_64 = gelf_getehdr(elf, &header) &&
			     header.e_machine == EM_X86_64;
	return program;
}

static void free_analysis(void *item)
{
	struct analysis *analysis = item;

	free(analysis->function.accesses);
	free(analysis);
}

void program_free(struct program *program)
{
	if (!program)
		return;
	hash_free(&program->analyses, free_analysis);
	dwarf_types_free(&program->types);
	dwarf_index_free(&program->index);
	free(program);
}

bool program_is_damaged(const struct program *program)
{
	return program->index.damaged;
}

static bool is_in_section(Elf *elf, const char *name, uint64_t address)
{
	Elf_Scn *section = elf_section_by_name(elf, name);
	GElf_Shdr header;

	return section && gelf_getshdr(section, &header) &&
	       address - header.sh_addr < header.sh_size;
}

/* DWARF does not describe the GOT, but the ABI does: it holds addresses. */
static struct type_finding got_slot(struct program *program, uint64_t address)
{
	struct type_pool *pool = program->types.pool;
	struct type *slot = type_pointer(pool, type_opaque(pool, "void"));

	return (struct type_finding){
		.place = { .type = slot, .offset = address % slot->size },
		.variable = "_GLOBAL_OFFSET_TABLE_",
	};
}

struct type_finding program_global(struct program *program, uint64_t address)
{
	const struct type_finding finding = globals_find(&program->types,
							 address);
	Elf *elf = program->binary.elf;

	if (finding.cause && (is_in_section(elf, ".got", address) ||
			      is_in_section(elf, ".got.plt", address)))
		return got_slot(program, address);
	return finding;
}

static bool is_analysis_of(const void *item, const void *die)
{
	return ((const struct analysis *)item)->die == die;
}

static const struct typed_function *analyze(struct program *program,
					    Dwarf_Die die)
{
	uint64_t hash = hash_mix(0, (uintptr_t)die.addr);
	struct analysis *analysis = hash_find(&program->analyses, hash,
					      is_analysis_of, die.addr);

	if (!analysis) {
		analysis = xzalloc(1, sizeof(*analysis));
		analysis->die = die.addr;
		flow_analyze(&analysis->function, &program->binary, &die);
		hash_add(&program->analyses, hash, analysis);
	}
	return &analysis->function;
}

struct type_finding program_access(struct program *program,
				   uint64_t instruction, bool is_store)
{
	const struct placed_die *owner = dwarf_index_function(&program->index,
							      instruction);
	const struct typed_function *function;
	const struct typed_access *access;

	if (!owner)
		return (struct type_finding){ .cause = CAUSE_NO_FUNCTION };
	if (!program->is_x86_64)
		return (struct type_finding){ .cause = CAUSE_NO_OPERAND };

	function = analyze(program, owner->die);
	access = address_range_find(function->accesses, function->count,
				    sizeof(*access), instruction);
	if (!access)
		return (struct type_finding){ .cause = CAUSE_NO_OPERAND };
	if (access->pushes && is_store)
		return (struct type_finding){ .cause = CAUSE_STACK_TEMPORARY };
	return access->finding;
}

struct type *program_type(struct program *program, const char *name)
{
	return dwarf_types_find(&program->types, name);
}
