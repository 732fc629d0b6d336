/* SPDX-License-Identifier: GPL-2.0 */
/* The types of one program, library or kernel, each function analyzed once. */
#ifndef MEMNODE_RESOLVE_TYPES_PROGRAM_H
#define MEMNODE_RESOLVE_TYPES_PROGRAM_H

#include <elfutils/libdw.h>

#include "resolve/types/result.h"

struct program;

/* @elf has the code. @cfi may be NULL. All must outlive the program. */
struct program *program_new(Elf *elf, Dwarf *dwarf, Dwarf_CFI *cfi,
			    struct type_pool *pool);
void program_free(struct program *program);

bool program_is_damaged(const struct program *program);

/* Addresses are those in the file. */
struct type_result program_global(struct program *program, uint64_t address);
struct type_result program_access(struct program *program, uint64_t instruction,
				  bool is_store);

struct type *program_type(struct program *program, const char *name);

#endif
