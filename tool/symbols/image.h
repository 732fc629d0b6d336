/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library, read and indexed together with its debug files. */
#ifndef MEMNODE_SYMBOLS_IMAGE_H
#define MEMNODE_SYMBOLS_IMAGE_H

#include "symbols/debug_files.h"
#include "symbols/frame_layout.h"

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

#endif
