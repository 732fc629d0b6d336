// SPDX-License-Identifier: GPL-2.0
/* Says how accesses got their types or why they have none, and counts them. */
#include <stddef.h>

#include "model/row.h"
#include "model/typing.h"
#include "util/alloc.h"

const char *const type_routes[NR_ROUTES] = {
	[ROUTE_GLOBAL] = "global",
	[ROUTE_SLAB] = "slab",
	[ROUTE_INSTRUCTION] = "instruction",
};

#define LESS_OPTIMIZATION "-Og or -O1 keeps more variables"
#define KERNEL_SYMBOLS "install the kernel's debug symbols"

/* clang-format off */
const struct type_cause_text type_causes[NR_TYPE_CAUSES] = {
	[CAUSE_OVERFLOW] = { "overflow",
		"in an overflow row, which has no address",
		"narrow the scope, or raise the module parameter access_rows" },
	[CAUSE_NO_CODE] = { "no_code",
		"the code is generated, or its mapping is not known",
		"--by symbol says which" },
	[CAUSE_UNREADABLE] = { "unreadable",
		"the program's file cannot be read",
		"leave it in place until the report" },
	[CAUSE_NO_DEBUG_INFO] = { "no_debug_info",
		"the code has no DWARF",
		"install its debug symbols, or build it with -g" },
	[CAUSE_WRONG_DEBUG_FILE] = { "wrong_debug_file",
		"the debug file is from another build",
		"install the one that matches" },
	[CAUSE_DAMAGED_DEBUG_INFO] = { "damaged_debug_info",
		"the DWARF is truncated or corrupt",
		"reinstall or rebuild it" },
	[CAUSE_NO_FUNCTION] = { "no_function",
		"DWARF does not describe this code, such as a linker stub",
		"build every object file with -g" },
	[CAUSE_NO_OPERAND] = { "no_operand",
		"the instruction has no single memory operand, or is not x86-64",
		NULL },
	[CAUSE_NO_VARIABLE] = { "no_variable",
		"no typed pointer leads to the address, as in assembly or through void *",
		LESS_OPTIMIZATION },
	[CAUSE_OUTSIDE_TYPE] = { "outside_type",
		"the address may lie outside the type that the pointer or cache has",
		"reach such data through a pointer of its own type" },
	[CAUSE_AMBIGUOUS] = { "ambiguous",
		"variables of different types have this address",
		"--by symbol shows the code that casts it" },
	[CAUSE_STACK_TEMPORARY] = { "stack_temporary",
		"a saved register, return address or temporary on the stack",
		NULL },
	[CAUSE_UNNAMED_STATIC] = { "unnamed_static",
		"static data that is no variable: a literal or a jump table",
		NULL },
	[CAUSE_THREAD_LOCAL] = { "thread_local",
		"thread-local or per-CPU data, or the stack guard",
		NULL },
	[CAUSE_NO_BTF] = { "no_btf",
		"the kernel's BTF is missing or cannot be read",
		"it takes CONFIG_DEBUG_INFO_BTF and a libbpf as new as the kernel" },
	[CAUSE_MERGED_CACHE] = { "merged_cache",
		"a merged slab cache has no single type",
		"boot with slab_nomerge, or " KERNEL_SYMBOLS },
	[CAUSE_KMALLOC_CACHE] = { "kmalloc_cache",
		"a kmalloc cache has no single type",
		"--by site names the allocation; or " KERNEL_SYMBOLS },
	[CAUSE_UNKNOWN_CACHE] = { "unknown_cache",
		"no struct is known for this slab cache",
		"--by cache names it; or " KERNEL_SYMBOLS },
	[CAUSE_NO_KERNEL_DEBUG_INFO] = { "no_kernel_debug_info",
		"kernel code or variables, which BTF alone cannot type",
		KERNEL_SYMBOLS },
	[CAUSE_MODULE_CODE] = { "module_code",
		"a module's code on memory that is neither a variable nor in the slab",
		NULL },
};
/* clang-format on */

void type_summary_add(struct type_summary *summary, const struct row *row)
{
	const struct typing *typing = &row->access->typing;

	if (row->access->flags & MEMNODE_ACCESS_F_ADDRESS_LOST)
		return;
	summary->samples += row->amount.count;
	if (typing->type) {
		summary->resolved += row->amount.count;
		summary->by_route[typing->route] += row->amount.count;
	} else {
		summary->by_cause[typing->cause] += row->amount.count;
	}
	if (typing->problem)
		strings_add_once(&summary->problems, xstrcopy(typing->problem));
}

const char *type_route_name(uint32_t route)
{
	return type_routes[route];
}

const char *type_cause_name(uint32_t cause)
{
	return type_causes[cause].name;
}
