/* SPDX-License-Identifier: GPL-2.0 */
/* The functions in an ELF symbol table, by address. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_FUNCTION_TABLE_H
#define MEMNODE_RESOLVE_SYMBOLS_FUNCTION_TABLE_H

#include <gelf.h>
#include <stdint.h>

struct function_symbol;

struct function_table {
	struct function_symbol *symbols;
	size_t count;
};

/* Takes the symbols of a section of @type. The names belong to @elf. */
void function_table_load(struct function_table *table, Elf *elf,
			 GElf_Word type);
void function_table_free(struct function_table *table);

/* The symbol that @address lies inside, never merely the nearest; or NULL. */
const char *function_table_find(const struct function_table *table,
				uint64_t address);

#endif
