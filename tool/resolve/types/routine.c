// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "resolve/types/routine.h"
#include "resolve/types/variables.h"
#include "util/alloc.h"

/* Returns how many bytes of the section lie at and after @address. */
static size_t bytes_at(Elf *elf, uint64_t address, const uint8_t **bytes)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		const Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    header.sh_type != SHT_PROGBITS ||
		    !(header.sh_flags & SHF_ALLOC) ||
		    address - header.sh_addr >= header.sh_size)
			continue;
		data = elf_getdata(section, NULL);
		if (!data || address - header.sh_addr >= data->d_size)
			return 0;
		*bytes = (const uint8_t *)data->d_buf +
			 (address - header.sh_addr);
		return data->d_size - (address - header.sh_addr);
	}
	return 0;
}

static void disassemble(struct routine *routine, Elf *elf, uint64_t start,
			uint64_t end)
{
	const uint8_t *bytes = NULL;
	size_t size = bytes_at(elf, start, &bytes);
	struct step step = { .starts_block = true };

	for (size_t done = 0; done < size && start + done < end;
	     done += step.instruction.length) {
		if (!instruction_decode(&step.instruction, start + done,
					bytes + done, size - done))
			return;
		*array_push(routine->steps, routine->nr_steps) = step;
		step.starts_block = step.instruction.action >= ACTION_BRANCH;
	}
}

static int compare_steps(const void *left, const void *right)
{
	uint64_t a = ((const struct step *)left)->instruction.address;
	uint64_t b = ((const struct step *)right)->instruction.address;

	return (a > b) - (a < b);
}

size_t routine_seek(const struct routine *routine, uint64_t address)
{
	size_t first = 0;

	for (size_t count = routine->nr_steps; count;) {
		size_t half = count / 2;

		if (routine->steps[first + half].instruction.address <
		    address) {
			first += half + 1;
			count -= half + 1;
		} else {
			count = half;
		}
	}
	return first;
}

size_t routine_find(const struct routine *routine, uint64_t address)
{
	size_t index = routine_seek(routine, address);

	if (index == routine->nr_steps ||
	    routine->steps[index].instruction.address != address)
		return NO_STEP;
	return index;
}

size_t routine_jump_target(const struct routine *routine,
			   const struct step *step)
{
	const struct instruction *jump = &step->instruction;

	if ((jump->action != ACTION_JUMP && jump->action != ACTION_BRANCH) ||
	    jump->source_kind != SOURCE_IMMEDIATE)
		return NO_STEP;
	return routine_find(routine, jump->immediate);
}

/* Entries are addresses, or else 32-bit distances from the table. */
static void mark_jump_table(struct routine *routine, Elf *elf, uint64_t table,
			    size_t entry_size)
{
	const uint8_t *bytes = NULL;
	size_t size = bytes_at(elf, table, &bytes);

	for (size_t done = 0; done + entry_size <= size; done += entry_size) {
		uint64_t entry = 0;
		size_t index;

		memcpy(&entry, bytes + done, entry_size);
		if (entry_size == sizeof(int32_t))
			entry = table + (int32_t)entry;
		index = routine_find(routine, entry);
		if (index == NO_STEP)
			return;
		routine->steps[index].starts_block = true;
		routine->steps[index].in_jump_table = true;
	}
}

/* Any constant address is tried as a table: a false one only loses knowledge. */
static void mark_targets(struct routine *routine, Elf *elf)
{
	for (size_t i = 0; i < routine->nr_steps; i++) {
		const struct step *step = &routine->steps[i];
		const struct memory_operand *memory = &step->instruction.memory;
		size_t target = routine_jump_target(routine, step);

		if (target != NO_STEP)
			routine->steps[target].starts_block = true;
		if (memory->kind != OPERAND_PLAIN ||
		    memory->base != NO_REGISTER)
			continue;
		mark_jump_table(routine, elf, memory->displacement,
				sizeof(int32_t));
		mark_jump_table(routine, elf, memory->displacement,
				sizeof(uint64_t));
	}
}

/* Returns the address at which the rule ends. */
static uint64_t read_frame_rule(Dwarf_CFI *cfi, struct step *step)
{
	Dwarf_Addr end = 0;
	Dwarf_Frame *frame;
	Dwarf_Op *rule;
	size_t length;

	step->frame_register = NO_REGISTER;
	if (!cfi || dwarf_cfi_addrframe(cfi, step->instruction.address, &frame))
		return 0;
	dwarf_frame_info(frame, NULL, &end, NULL);
	if (!dwarf_frame_cfa(frame, &rule, &length) && length == 1 &&
	    rule[0].atom == DW_OP_bregx && rule[0].number < NR_REGISTERS) {
		step->frame_register = rule[0].number;
		step->frame_offset = rule[0].number2;
	}
	free(frame);
	return end;
}

static void read_frame_rules(struct routine *routine, Dwarf_CFI *cfi)
{
	uint64_t end = 0;

	for (size_t i = 0; i < routine->nr_steps; i++) {
		struct step *step = &routine->steps[i];

		if (step->instruction.address >= end) {
			end = read_frame_rule(cfi, step);
			continue;
		}
		step->frame_register = step[-1].frame_register;
		step->frame_offset = step[-1].frame_offset;
	}
}

void routine_load(struct routine *routine, const struct binary_view *binary,
		  Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t cursor = 0;

	*routine = (struct routine){};
	while ((cursor = dwarf_ranges(function, cursor, &base, &start, &end)) >
	       0) {
		if (!routine->entry)
			routine->entry = start;
		disassemble(routine, binary->elf, start, end);
	}
	if (!routine->nr_steps)
		return;

	qsort(routine->steps, routine->nr_steps, sizeof(struct step),
	      compare_steps);
	mark_targets(routine, binary->elf);
	read_frame_rules(routine, binary->cfi);
	variables_load(routine, binary->types, function);
}

void routine_free(struct routine *routine)
{
	for (size_t i = 0; i < routine->nr_steps; i++)
		free(routine->steps[i].places);
	free(routine->steps);
	free(routine->places);
}
