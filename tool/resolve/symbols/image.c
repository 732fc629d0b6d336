// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/image.h"

#include <libiberty/hashtab.h>
#include <stdlib.h>

#include "resolve/symbols/arch.h"
#include "resolve/symbols/function_name.h"
#include "resolve/symbols/function_table.h"
#include "resolve/symbols/libc_code.h"
#include "resolve/symbols/source_map.h"
#include "util/alloc.h"

struct image {
	Elf *program;
	Elf *separate;
	Elf *shared;
	Dwarf_CFI *cfi;
	struct function_table functions;
	struct source_map sources;
	enum libc_share libc_share;
	bool stripped;
	/* Every process that runs this file asks about the same few places. */
	htab_t places;
	void *attachment;
	void (*release)(void *attachment);
};

static hashval_t hash_place(const void *entry)
{
	const struct code_place *place = entry;

	return place->offset;
}

static int same_place(const void *left, const void *right)
{
	const struct code_place *a = left, *b = right;

	return a->offset == b->offset;
}

static void free_place(void *entry)
{
	struct code_place *place = entry;

	free(place->function);
	free(place->symbol);
	free(place->file);
	free(place);
}

static void load_functions(struct image *image)
{
	Elf *elf = image->program;

	if (elf_section_by_type(image->separate, SHT_SYMTAB))
		elf = image->separate;
	image->stripped = !elf_section_by_type(elf, SHT_SYMTAB);
	function_table_load(&image->functions, elf,
			    image->stripped ? SHT_DYNSYM : SHT_SYMTAB);
}

static bool is_native(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) &&
	       header.e_machine == ARCH_ELF_MACHINE;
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
	image->places = htab_create(16, hash_place, same_place, free_place);
	load_functions(image);
	if (!with_dwarf)
		return image;

	image->shared = elf_file_read(&debug->shared);
	source_map_load(&image->sources,
			image->separate ? image->separate : elf, image->shared);
	return image;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	if (image->attachment)
		image->release(image->attachment);
	htab_delete(image->places);
	source_map_free(&image->sources);
	function_table_free(&image->functions);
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
	const char *symbol = function_table_find(&image->functions, address);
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

const struct code_place *image_describe(struct image *image, uint64_t offset)
{
	const struct code_place key = { .offset = offset };
	void **slot = htab_find_slot(image->places, &key, INSERT);
	struct code_place *place;
	uint64_t address;

	if (*slot)
		return *slot;
	place = xzalloc(1, sizeof(*place));
	*place = key;
	*slot = place;
	if (address_of_offset(image->program, offset, &address))
		describe_address(image, address, place);
	return place;
}

struct image_parts image_parts(const struct image *image)
{
	return (struct image_parts){ image->program, image->sources.dwarf,
				     image->cfi };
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
