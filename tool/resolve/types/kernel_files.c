// SPDX-License-Identifier: GPL-2.0
#include "resolve/types/kernel_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "resolve/symbols/elf_file.h"
#include "util/alloc.h"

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

void kernel_build_id(const char *root, const char *module, struct build_id *id)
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
	return !*module && !strncmp(file, ".ko", strlen(".ko"));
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
		strings_add(paths, xformat("%s/lib/modules/%s/%s", root,
					   release, line));
		*strstr(basename(line), ".ko") = '\0';
		strings_add(paths, xformat("%s%s/lib/modules/%s/%s.ko", root,
					   DEBUG_DIRECTORY, release, line));
	}
	if (list)
		fclose(list);
	free(line);
}

void kernel_debug_paths(const char *root, const char *module,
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
	strings_add(paths, xformat("%s%s/.build-id/%.2s/%s.debug", root,
				   DEBUG_DIRECTORY, text, text + 2));
	if (module)
		add_module_paths(root, system.release, module, paths);
	for (size_t i = 0; !module && i < ARRAY_SIZE(images); i++)
		strings_add(paths, xformat("%s%s%s%s", root, images[i][0],
					   system.release, images[i][1]));
}
