// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/function_table.h"

#include <stdlib.h>
#include <string.h>

#include "resolve/symbols/address_range.h"
#include "resolve/symbols/elf_file.h"
#include "util/alloc.h"

struct function_symbol {
	struct address_range range;
	const char *name;
	bool local;
};

/* Of aliases, the name that a programmer would write sorts first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct function_symbol *a = left, *b = right;
	int order = address_range_compare(a, b);

	if (!order)
		order = (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
	if (!order)
		order = a->local - b->local;
	if (!order)
		order = (int)strcspn(a->name, "@") - (int)strcspn(b->name, "@");
	return order ? order : strcmp(a->name, b->name);
}

static bool is_function(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size &&
	       symbol->st_shndx != SHN_UNDEF;
}

static void drop_aliases(struct function_table *table)
{
	struct function_symbol *symbols = table->symbols;
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++)
		if (!kept ||
		    address_range_compare(&symbols[kept - 1], &symbols[i]))
			symbols[kept++] = symbols[i];
	table->count = kept;
}

void function_table_load(struct function_table *table, Elf *elf, GElf_Word type)
{
	Elf_Scn *section = elf_section_by_type(elf, type);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym symbol;

	*table = (struct function_table){};
	if (!data || !gelf_getshdr(section, &header))
		return;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link,
					      symbol.st_name);

		if (!is_function(&symbol) || !name || !name[0])
			continue;
		*array_push(table->symbols,
			    table->count) = (struct function_symbol){
			.range.start = symbol.st_value,
			.range.end = symbol.st_value + symbol.st_size,
			.name = name,
			.local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
		};
	}
	if (table->count)
		qsort(table->symbols, table->count, sizeof(*table->symbols),
		      compare_symbols);
	drop_aliases(table);
}

void function_table_free(struct function_table *table)
{
	free(table->symbols);
	*table = (struct function_table){};
}

const char *function_table_find(const struct function_table *table,
				uint64_t address)
{
	const struct function_symbol *symbol = address_range_find(
		table->symbols, table->count, sizeof(*symbol), address);

	return symbol ? symbol->name : NULL;
}
