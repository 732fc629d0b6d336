// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "util/alloc.h"

#define SHARED_LINK_SECTION ".gnu_debugaltlink"

struct search {
	const struct root_list *roots;
	struct build_id build_id;
	uint32_t checksum; /* stands in where there is no build id */
	struct elf_file *found;
	char path[PATH_MAX]; /* of the last candidate */
	char **refusal;
};

static uint32_t file_checksum(int fd)
{
	uint8_t block[16384];
	uLong crc = 0;
	off_t offset = 0;
	ssize_t size;

	while ((size = pread(fd, block, sizeof(block), offset)) > 0) {
		crc = crc32_z(crc, block, (size_t)size);
		offset += size;
	}
	return (uint32_t)crc;
}

static bool belongs(const struct search *search)
{
	if (search->build_id.size)
		return build_id_equal(&search->build_id,
				      &search->found->build_id);
	return file_checksum(search->found->fd) == search->checksum;
}

static void refuse(struct search *search)
{
	elf_file_close(search->found);
	if (*search->refusal)
		return;
	*search->refusal =
		xformat("%s is from another build (wrong %s)", search->path,
			search->build_id.size ? "build id" : "checksum");
}

static bool try_under_root(struct search *search, const char *root)
{
	char *rooted = xformat("%s%s", root, search->path);
	int error = elf_file_open(search->found, rooted);

	free(rooted);
	if (error)
		return false;
	if (belongs(search))
		return true;
	refuse(search);
	return false;
}

__printf(2, 3) static bool try_path(struct search *search, const char *format,
				    ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(search->path, PATH_MAX, format, arguments);
	va_end(arguments);
	for (size_t i = 0; length < PATH_MAX && i < search->roots->count; i++)
		if (try_under_root(search, search->roots->prefix[i]))
			return true;
	return false;
}

static bool try_build_id(struct search *search)
{
	char id[BUILD_ID_TEXT_SIZE];

	build_id_format(&search->build_id, id);
	return id[0] &&
	       try_path(search, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id,
			id + 2);
}

/* Includes the last slash. */
static int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 - path : 0;
}

static bool try_debug_link(struct search *search, Elf *elf, const char *path)
{
	const char *name = dwelf_elf_gnu_debuglink(elf, &search->checksum);
	int length = directory_length(path);

	if (!name || !length)
		return false;
	/* A link may bear the name of the program itself. */
	return (strcmp(name, path + length) &&
		try_path(search, "%.*s%s", length, path, name)) ||
	       try_path(search, "%.*s.debug/%s", length, path, name) ||
	       try_path(search, DEBUG_DIRECTORY "%.*s%s", length, path, name);
}

bool elf_needs_shared_dwarf(Elf *elf)
{
	return elf_section_by_name(elf, SHARED_LINK_SECTION);
}

/* The link is a path, which may be relative to @path, and then a build id. */
static void find_shared(struct search *search, Elf *elf, const char *path)
{
	const Elf_Data *link = elf_getdata(
		elf_section_by_name(elf, SHARED_LINK_SECTION), NULL);
	const char *name = link ? link->d_buf : NULL;
	size_t size = name ? strnlen(name, link->d_size) + 1 : 0;

	if (!name || size >= link->d_size)
		return;
	build_id_set(&search->build_id, name + size, link->d_size - size);
	if (search->build_id.size && !try_build_id(search))
		try_path(search, "%.*s%s",
			 name[0] == '/' ? 0 : directory_length(path), path,
			 name);
}

void debug_files_find(struct debug_files *files, const struct elf_file *program,
		      const char *path, const struct root_list *roots)
{
	struct search separate = {
		.roots = roots,
		.build_id = program->build_id,
		.found = &files->separate,
		.refusal = &files->refusal,
	};
	struct search shared = {
		.roots = roots,
		.found = &files->shared,
		.refusal = &files->refusal,
	};
	Elf *elf = elf_file_read(program);

	*files = (struct debug_files){ .separate.fd = -1, .shared.fd = -1 };
	if (elf && !elf_has_dwarf(elf) &&
	    (try_build_id(&separate) || try_debug_link(&separate, elf, path))) {
		elf_end(elf);
		elf = elf_file_read(&files->separate);
		path = separate.path;
	}
	if (elf)
		find_shared(&shared, elf, path);
	elf_end(elf);
}

void debug_files_close(struct debug_files *files)
{
	elf_file_close(&files->separate);
	elf_file_close(&files->shared);
	free(files->refusal);
	files->refusal = NULL;
}
