/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the separate debug files of a program, on this machine only. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_DEBUG_FILES_H
#define MEMNODE_RESOLVE_SYMBOLS_DEBUG_FILES_H

#include "resolve/symbols/elf_file.h"
#include "resolve/symbols/mapped_file.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct debug_files {
	struct elf_file separate; /* what strip took out of the program */
	struct elf_file shared; /* DWARF that dwz moved out of several files */
	char *refusal; /* why a file in the right place was not taken */
};

/* @path is that of @program under one of @roots. */
void debug_files_find(struct debug_files *files, const struct elf_file *program,
		      const char *path, const struct root_list *roots);
void debug_files_close(struct debug_files *files);

bool elf_needs_shared_dwarf(Elf *elf);

#endif
