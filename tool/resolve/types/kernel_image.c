// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the debug file of the running kernel or of a module by its build id,
 * and looks up types and lines in it. libdwfl reads the file, since a module's
 * DWARF must be relocated.
 */
#include "resolve/types/kernel_image.h"

#include <elfutils/libdwfl.h>
#include <libiberty/hashtab.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "resolve/symbols/elf_file.h"
#include "resolve/symbols/source_map.h"
#include "util/alloc.h"
#include "util/hash.h"
#include "util/text.h"

struct symbol {
	const char *name;
	uint64_t address;
	bool ambiguous; /* several files have a static one of this name */
};

struct kernel_image {
	Dwfl *session;
	Dwfl_Module *file;
	Dwarf_Addr bias;
	struct program *program; /* if NULL, @cause says why */
	struct source_map sources;
	struct hash_table symbols;
	bool is_module;
	enum type_cause cause;
	char *problem;
};

static void read_build_id(FILE *notes, struct build_id *id)
{
	uint8_t text[BUILD_ID_MAX_BYTES + sizeof(ELF_NOTE_GNU)];
	Elf64_Nhdr note;

	while (fread(&note, sizeof(note), 1, notes) == 1) {
		size_t name = roundup((size_t)note.n_namesz, 4);
		size_t size = name + roundup((size_t)note.n_descsz, 4);

		if (size > sizeof(text)) {
			fseek(notes, size, SEEK_CUR);
			continue;
		}
		if (fread(text, 1, size, notes) == size &&
		    note.n_type == NT_GNU_BUILD_ID &&
		    name == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(text, ELF_NOTE_GNU, name))
			build_id_set(id, text + name, note.n_descsz);
	}
}

static void kernel_build_id(const char *root, const char *module,
			    struct build_id *id)
{
	char *path =
		module ? xformat("%s/sys/module/%s/notes/.note.gnu.build-id",
				 root, module) :
			 xformat("%s/sys/kernel/notes", root);
	FILE *notes = fopen(path, "re");

	*id = (struct build_id){};
	if (notes) {
		read_build_id(notes, id);
		fclose(notes);
	}
	free(path);
}

/* A module's name has an underscore where its file may have a dash. */
static bool is_file_of(const char *path, const char *module)
{
	const char *file = basename(path);

	while (*module && (*file == '-' ? '_' : *file) == *module) {
		file++;
		module++;
	}
	return !*module && starts_with(file, ".ko");
}

static void add_module_paths(const char *root, const char *release,
			     const char *module, struct strings *paths)
{
	char *line = xformat("%s/lib/modules/%s/modules.dep", root, release);
	FILE *list = fopen(line, "re");
	size_t capacity = strlen(line) + 1;

	while (list && getline(&line, &capacity, list) > 0) {
		line[strcspn(line, ":")] = '\0';
		if (!is_file_of(line, module))
			continue;
		strings_format(paths, "%s/lib/modules/%s/%s", root, release,
			       line);
		*strstr(basename(line), ".ko") = '\0';
		strings_format(paths, "%s%s/lib/modules/%s/%s.ko", root,
			       DEBUG_DIRECTORY, release, line);
	}
	if (list)
		fclose(list);
	free(line);
}

static void kernel_debug_paths(const char *root, const char *module,
			       const struct build_id *id, struct strings *paths)
{
	static const char *const images[][2] = {
		{ DEBUG_DIRECTORY "/boot/vmlinux-", "" },
		{ DEBUG_DIRECTORY "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	char text[BUILD_ID_TEXT_SIZE];
	struct utsname system;

	build_id_format(id, text);
	if (!text[0] || uname(&system))
		return;
	strings_format(paths, "%s%s/.build-id/%.2s/%s.debug", root,
		       DEBUG_DIRECTORY, text, text + 2);
	if (module)
		add_module_paths(root, system.release, module, paths);
	for (size_t i = 0; !module && i < ARRAY_SIZE(images); i++)
		strings_format(paths, "%s%s%s%s", root, images[i][0],
			       system.release, images[i][1]);
}

/* libdwfl's own search would ask debuginfod servers. */
static int find_no_other_file(Dwfl_Module *file __attribute__((unused)),
			      void **data __attribute__((unused)),
			      const char *name __attribute__((unused)),
			      Dwarf_Addr base __attribute__((unused)),
			      const char *path __attribute__((unused)),
			      const char *link __attribute__((unused)),
			      GElf_Word checksum __attribute__((unused)),
			      char **found __attribute__((unused)))
{
	return -1;
}

static bool is_called(const void *item, const void *name)
{
	return !strcmp(((const struct symbol *)item)->name, name);
}

static struct symbol *find_symbol(const struct kernel_image *image,
				  const char *name)
{
	return hash_find(&image->symbols, htab_hash_string(name), is_called,
			 name);
}

static void index_symbols(struct kernel_image *image)
{
	for (int i = 1; i < dwfl_module_getsymtab(image->file); i++) {
		struct symbol *symbol;
		GElf_Addr address;
		GElf_Sym entry;
		const char *name = dwfl_module_getsym_info(
			image->file, i, &entry, &address, NULL, NULL, NULL);

		if (!name || !name[0] || entry.st_shndx == SHN_UNDEF)
			continue;
		symbol = find_symbol(image, name);
		if (symbol) {
			symbol->ambiguous = true;
			continue;
		}
		symbol = xzalloc(1, sizeof(*symbol));
		*symbol = (struct symbol){ name, address - image->bias, false };
		hash_add(&image->symbols, htab_hash_string(name), symbol);
	}
}

static bool has_build_id(Dwfl_Module *file, const struct build_id *id)
{
	const unsigned char *bytes;
	GElf_Addr address;

	return dwfl_module_build_id(file, &bytes, &address) == id->size &&
	       !memcmp(bytes, id->bytes, id->size);
}

static void set_problem(struct kernel_image *image, enum type_cause cause,
			const char *path)
{
	image->cause = cause;
	free(image->problem);
	image->problem = xformat("%s: %s; %s", path, type_causes[cause].meaning,
				 type_causes[cause].remedy);
}

static void load(struct kernel_image *image, const char *path,
		 const struct build_id *id, struct type_pool *pool)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(image->file, &bias);
	Dwarf *dwarf;

	if (!elf || !elf_has_dwarf(elf))
		return;
	if (!has_build_id(image->file, id)) {
		set_problem(image, CAUSE_WRONG_DEBUG_FILE, path);
		return;
	}
	dwarf = dwfl_module_getdwarf(image->file, &image->bias);
	if (dwarf) {
		image->program = program_new(elf, dwarf, NULL, pool);
		source_map_load(&image->sources, dwarf);
		index_symbols(image);
	}
	if (!dwarf || program_is_damaged(image->program)) {
		set_problem(image, CAUSE_DAMAGED_DEBUG_INFO, path);
		return;
	}
	free(image->problem);
	image->problem = NULL;
}

static void try_path(struct kernel_image *image, const char *path,
		     const struct build_id *id, struct type_pool *pool)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_no_other_file,
		.section_address = dwfl_offline_section_address,
	};

	dwfl_end(image->session);
	image->session = must_exist(dwfl_begin(&callbacks));
	image->file = dwfl_report_offline(image->session, "", path, -1);
	dwfl_report_end(image->session, NULL, NULL);
	if (image->file)
		load(image, path, id, pool);
}

struct kernel_image *kernel_image_open(const char *root, const char *module,
				       struct type_pool *pool)
{
	struct kernel_image *image = xzalloc(1, sizeof(*image));
	struct strings paths = {};
	struct build_id id;

	image->is_module = module;
	image->cause = CAUSE_NO_KERNEL_DEBUG_INFO;
	kernel_build_id(root, module, &id);
	kernel_debug_paths(root, module, &id, &paths);
	for (size_t i = 0; i < paths.count && !image->program; i++)
		try_path(image, paths.items[i], &id, pool);
	strings_free(&paths);
	return image;
}

void kernel_image_close(struct kernel_image *image)
{
	program_free(image->program);
	source_map_free(&image->sources);
	hash_free(&image->symbols, free);
	dwfl_end(image->session);
	free(image->problem);
	free(image);
}

const char *kernel_image_problem(const struct kernel_image *image)
{
	return image->problem;
}

/* Adds the symbol's address to *@offset, or says why it cannot. */
static enum type_cause locate(const struct kernel_image *image,
			      const char *name, uint64_t *offset)
{
	const struct symbol *symbol = name ? find_symbol(image, name) : NULL;

	if (!image->program)
		return image->cause;
	if (!symbol)
		return CAUSE_NO_FUNCTION;
	*offset += symbol->address;
	return symbol->ambiguous ? CAUSE_AMBIGUOUS : CAUSE_NONE;
}

struct type_result kernel_image_global(struct kernel_image *image,
				       const char *symbol, uint64_t offset)
{
	enum type_cause cause = locate(image, symbol, &offset);

	if (cause)
		return no_type(cause);
	return program_global(image->program, offset);
}

/* A module's code is not relocated, so its calls and globals would mislead. */
struct type_result kernel_image_access(struct kernel_image *image,
				       const char *symbol, uint64_t offset,
				       bool is_store)
{
	enum type_cause cause = image->is_module ?
					CAUSE_MODULE_CODE :
					locate(image, symbol, &offset);

	if (cause)
		return no_type(cause);
	return program_access(image->program, offset, is_store);
}

const char *kernel_image_source(struct kernel_image *image, const char *symbol,
				uint64_t offset, uint32_t *line)
{
	if (locate(image, symbol, &offset))
		return NULL;
	return source_map_line(&image->sources, offset, line);
}
