// SPDX-License-Identifier: GPL-2.0
/*
 * Describes the instructions of a program or library: the function, the source
 * line, whether it is libc's, and where the return address is.
 */
#include "resolve/symbols/image.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "resolve/symbols/arch.h"
#include "resolve/symbols/function_name.h"
#include "resolve/symbols/source_map.h"
#include "util/alloc.h"
#include "util/hash.h"

/* How much of a file is the C library. */
enum libc_share {
	LIBC_NONE,
	LIBC_ALL, /* libc itself, the dynamic loader or the vdso */
	LIBC_LINKED_IN, /* a static program */
};

struct function_symbol {
	struct address_range range;
	const char *name;
	bool local;
};

struct image {
	Elf *program;
	Elf *separate;
	Elf *shared;
	Dwarf *dwarf;
	Dwarf *shared_dwarf;
	Dwarf_CFI *cfi;
	struct function_symbol *functions; /* by address */
	size_t nr_functions;
	struct source_map sources;
	enum libc_share libc_share;
	bool stripped;
	struct hash_table places; /* caches image_describe() */
	void *attachment;
	void (*release)(void *attachment);
};

static const char *const libc_sonames[] = {
	"libc.so*",  "libc.musl-*", "libpthread.so*",
	"ld-linux*", "ld-musl-*",   "linux-vdso.so*",
};

/* libc's functions that touch their caller's memory, for static programs. */
static const char *const leaves[] = {
	"bcopy",    "bzero",	"getrandom", "madvise", "memchr",  "memcmp",
	"memcpy",   "memmove",	"mempcpy",   "memset",	"mlock",   "mlockall",
	"mmap",	    "mmap64",	"mremap",    "pread",	"pread64", "preadv",
	"pwrite",   "pwrite64", "pwritev",   "read",	"readv",   "recv",
	"recvfrom", "recvmsg",	"send",	     "sendmsg", "sendto",  "stpcpy",
	"stpncpy",  "strcat",	"strchr",    "strcmp",	"strcpy",  "strlen",
	"strncpy",  "syscall",	"wmemset",   "write",	"writev",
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
	return order ?: strcmp(a->name, b->name);
}

static bool is_function(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size &&
	       symbol->st_shndx != SHN_UNDEF;
}

static void drop_aliases(struct image *image)
{
	struct function_symbol *symbols = image->functions;
	size_t kept = 0;

	for (size_t i = 0; i < image->nr_functions; i++)
		if (!kept ||
		    address_range_compare(&symbols[kept - 1], &symbols[i]))
			symbols[kept++] = symbols[i];
	image->nr_functions = kept;
}

/* dwfl_module_addrinfo() would scan the whole symbol table for each address. */
static void index_functions(struct image *image, Elf *elf, Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(section, &header))
		return;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const struct function_symbol function = {
			.range.start = symbol.st_value,
			.range.end = symbol.st_value + symbol.st_size,
			.name = elf_strptr(elf, header.sh_link, symbol.st_name),
			.local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
		};

		if (is_function(&symbol) && function.name && function.name[0])
			*array_push(image->functions,
				    image->nr_functions) = function;
	}
	array_sort(image->functions, image->nr_functions, compare_symbols);
	drop_aliases(image);
}

static void load_functions(struct image *image)
{
	Elf *elf = image->program;
	Elf_Scn *section;

	if (elf_section_by_type(image->separate, SHT_SYMTAB))
		elf = image->separate;
	section = elf_section_by_type(elf, SHT_SYMTAB);
	image->stripped = !section;
	index_functions(image, elf,
			section ?: elf_section_by_type(elf, SHT_DYNSYM));
}

/* The symbol that contains @address, never merely the nearest; or NULL. */
static const char *function_at(const struct image *image, uint64_t address)
{
	const struct function_symbol *symbol =
		address_range_find(image->functions, image->nr_functions,
				   sizeof(*symbol), address);

	return symbol ? symbol->name : NULL;
}

static bool is_libc_soname(const char *soname)
{
	for (size_t i = 0; soname && i < ARRAY_SIZE(libc_sonames); i++)
		if (!fnmatch(libc_sonames[i], soname, 0))
			return true;
	return false;
}

static enum libc_share libc_share_of(Elf *elf)
{
	Elf_Scn *section = elf_section_by_type(elf, SHT_DYNAMIC);
	Elf_Data *data = elf_getdata(section, NULL);
	enum libc_share share = LIBC_LINKED_IN;
	GElf_Shdr header;
	GElf_Dyn entry;

	if (!data || !gelf_getshdr(section, &header))
		return share;
	for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_NEEDED)
			share = LIBC_NONE;
		if (entry.d_tag == DT_SONAME &&
		    is_libc_soname(
			    elf_strptr(elf, header.sh_link, entry.d_un.d_val)))
			return LIBC_ALL;
	}
	return share;
}

/* Variants such as __memset_avx2_unaligned have names reserved to libc. */
static bool is_leaf(const char *symbol)
{
	bool reserved = !strncmp(symbol, "__", 2);
	const char *stem = reserved ? symbol + 2 : symbol;
	size_t length = reserved ? strcspn(stem, "_") : strlen(stem);

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++)
		if (strlen(leaves[i]) == length &&
		    !strncmp(stem, leaves[i], length))
			return true;
	return false;
}

/* @symbol is NULL if the function has none. */
static bool libc_owns(enum libc_share share, const char *symbol)
{
	return share == LIBC_ALL ||
	       (share == LIBC_LINKED_IN && symbol && is_leaf(symbol));
}

static bool find_return_address(Dwarf_Frame *frame, struct frame_layout *layout)
{
	Dwarf_Op storage[3], *rule;
	bool signal_frame = false;
	int column = dwarf_frame_info(frame, NULL, NULL, &signal_frame);
	size_t length;

	if (column < 0 || signal_frame ||
	    dwarf_frame_register(frame, column, storage, &rule, &length) ||
	    length != 2 || rule[0].atom != DW_OP_call_frame_cfa ||
	    rule[1].atom != DW_OP_plus_uconst)
		return false;
	/* The operand is negative, so the sum wraps. */
	layout->return_address = layout->caller_stack_pointer + rule[1].number;
	return layout->return_address < layout->caller_stack_pointer;
}

bool frame_cfa_rule(Dwarf_Frame *frame, uint64_t *base, uint64_t *offset)
{
	Dwarf_Op *rule;
	size_t length;

	if (dwarf_frame_cfa(frame, &rule, &length) || length != 1 ||
	    rule[0].atom != DW_OP_bregx)
		return false;
	*base = rule[0].number;
	*offset = rule[0].number2;
	return true;
}

/* Fails if it takes another register than the stack pointer. */
static bool frame_layout_at(Dwarf_CFI *cfi, uint64_t address,
			    struct frame_layout *layout)
{
	Dwarf_Frame *frame;
	uint64_t base;
	bool found;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return false;
	/* The canonical frame address is the caller's stack pointer. */
	found = frame_cfa_rule(frame, &base, &layout->caller_stack_pointer) &&
		base == ARCH_DWARF_STACK_POINTER &&
		find_return_address(frame, layout);
	free(frame);
	return found;
}

static void free_place(void *entry)
{
	struct code_place *place = entry;

	free(place->function);
	free(place->symbol);
	free(place->file);
	free(place);
}

static bool is_native(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) &&
	       header.e_machine == ARCH_ELF_MACHINE;
}

static void load_dwarf(struct image *image, const struct elf_file *shared)
{
	Elf *elf = image->separate ?: image->program;

	image->shared = elf_file_read(shared);
	if (image->shared)
		image->shared_dwarf = dwarf_begin_elf(image->shared,
						      DWARF_C_READ, NULL);
	/* Left to itself, libdw would open whatever the link points at. */
	if (elf_needs_shared_dwarf(elf) && !image->shared_dwarf)
		return;
	image->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!image->dwarf)
		return;
	if (image->shared_dwarf)
		dwarf_setalt(image->dwarf, image->shared_dwarf);
	source_map_load(&image->sources, image->dwarf);
}

/* Reads all that lookups need, so that later writes to the files do no harm. */
struct image *image_load(const struct elf_file *program,
			 const struct debug_files *debug, bool with_dwarf)
{
	Elf *elf = elf_file_read(program);
	struct image *image;
	GElf_Phdr segment;

	if (!elf || !gelf_getphdr(elf, 0, &segment)) {
		elf_end(elf);
		return NULL;
	}
	image = xzalloc(1, sizeof(struct image));
	image->program = elf;
	image->separate = elf_file_read(&debug->separate);
	image->cfi = is_native(elf) ? dwarf_getcfi_elf(elf) : NULL;
	image->libc_share = libc_share_of(elf);
	load_functions(image);
	if (with_dwarf)
		load_dwarf(image, &debug->shared);
	return image;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	if (image->attachment)
		image->release(image->attachment);
	hash_free(&image->places, free_place);
	source_map_free(&image->sources);
	free(image->functions);
	dwarf_end(image->dwarf);
	dwarf_end(image->shared_dwarf);
	dwarf_cfi_end(image->cfi);
	elf_end(image->shared);
	elf_end(image->separate);
	elf_end(image->program);
	free(image);
}

bool image_is_stripped(const struct image *image)
{
	return image->stripped;
}

static bool address_of_offset(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD &&
		    offset - segment.p_offset < segment.p_filesz) {
			*address = segment.p_vaddr + offset - segment.p_offset;
			return true;
		}
	}
	return false;
}

static void describe_address(const struct image *image, uint64_t address,
			     struct code_place *place)
{
	const char *symbol = function_at(image, address);
	struct source_place source;

	place->in_libc = libc_owns(image->libc_share, symbol);
	place->has_layout = frame_layout_at(image->cfi, address,
					    &place->layout);
	source_map_find(&image->sources, address, &source);
	place->file = source.file;
	place->line = source.line;
	if (symbol)
		place->symbol = function_name_from_symbol(symbol);
	/* What libc inlines into its functions means nothing to their users. */
	if (source.inlined && !(symbol && place->in_libc))
		symbol = source.inlined;
	if (symbol)
		place->function = function_name_from_symbol(symbol);
}

struct code_place *image_describe(struct image *image, uint64_t offset)
{
	struct code_place *place = hash_get(&image->places, offset);
	uint64_t address;

	if (place)
		return place;
	place = xzalloc(1, sizeof(*place));
	hash_put(&image->places, offset, place);
	if (address_of_offset(image->program, offset, &address))
		describe_address(image, address, place);
	return place;
}

struct image_parts image_parts(const struct image *image)
{
	return (struct image_parts){ image->program, image->dwarf, image->cfi };
}

void image_attach(struct image *image, void *attachment,
		  void (*release)(void *attachment))
{
	image->attachment = attachment;
	image->release = release;
}

void *image_attachment(const struct image *image)
{
	return image->attachment;
}
