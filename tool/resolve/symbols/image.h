/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library, read and indexed together with its debug files. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_IMAGE_H
#define MEMNODE_RESOLVE_SYMBOLS_IMAGE_H

#include "resolve/symbols/debug_files.h"
#include "resolve/symbols/frame_layout.h"

struct image;

/* What is known about one instruction. The rest is NULL, 0 or false. */
struct code_place {
	uint64_t offset; /* in the file */
	char *function; /* the inlined one, if DWARF tells of one */
	char *symbol; /* the one in the symbol table */
	char *file;
	unsigned int line;
	bool in_libc;
	bool has_layout;
	struct frame_layout layout;
};

/* NULL if @program has been overwritten. The files must outlive the image. */
struct image *image_load(const struct elf_file *program,
			 const struct debug_files *debug, bool with_dwarf);
void image_free(struct image *image);

/* Whether only exported functions have names. */
bool image_is_stripped(const struct image *image);

/* The result belongs to the image. */
const struct code_place *image_describe(struct image *image, uint64_t offset);

/* What data types are read from. The last two may be NULL. */
struct image_parts {
	Elf *program;
	Dwarf *dwarf;
	Dwarf_CFI *cfi;
};

struct image_parts image_parts(const struct image *image);

/* One thing that is made from the parts, and is released before they are. */
void image_attach(struct image *image, void *attachment,
		  void (*release)(void *attachment));
void *image_attachment(const struct image *image);

#endif
