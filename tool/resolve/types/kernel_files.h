/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the file with the DWARF of the running kernel, or of a module. */
#ifndef MEMNODE_RESOLVE_TYPES_KERNEL_FILES_H
#define MEMNODE_RESOLVE_TYPES_KERNEL_FILES_H

#include "resolve/symbols/elf_file.h"
#include "util/strings.h"

/* @root is put before each path, and a NULL @module is the kernel itself. */
void kernel_build_id(const char *root, const char *module, struct build_id *id);
void kernel_debug_paths(const char *root, const char *module,
			const struct build_id *id, struct strings *paths);

#endif
