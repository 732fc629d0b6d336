/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library, read and indexed together with its debug files. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_IMAGE_H
#define MEMNODE_RESOLVE_SYMBOLS_IMAGE_H

#include <elfutils/libdw.h>

#include "model/names.h"
#include "resolve/symbols/file_search.h"

struct image;

/* From the CFI. Both are in bytes above the stack pointer. */
struct frame_layout {
	uint64_t return_address;
	uint64_t caller_stack_pointer;
};

/* One instruction. What is not known is NULL, 0 or false. */
struct code_place {
	char *function; /* the inlined one, if DWARF tells of one */
	char *symbol; /* the one in the symbol table */
	char *file;
	unsigned int line;
	bool in_libc;
	bool has_layout;
	struct frame_layout layout;
	struct user_location named; /* for the caller, which fills it once */
};

/* NULL if @program has been overwritten. The files must outlive the image. */
struct image *image_load(const struct elf_file *program,
			 const struct debug_files *debug, bool with_dwarf);
void image_free(struct image *image);

/* Whether only exported functions have names. */
bool image_is_stripped(const struct image *image);

/* The result belongs to the image. */
struct code_place *image_describe(struct image *image, uint64_t offset);

/* What data types are read from. The last two may be NULL. */
struct image_parts {
	Elf *program;
	Dwarf *dwarf;
	Dwarf_CFI *cfi;
};

struct image_parts image_parts(const struct image *image);

/* The caller's data about the parts. image_free() calls @release first. */
void image_attach(struct image *image, void *attachment,
		  void (*release)(void *attachment));
void *image_attachment(const struct image *image);

/* Fails unless the canonical frame address is a register plus an offset. */
bool frame_cfa_rule(Dwarf_Frame *frame, uint64_t *base, uint64_t *offset);

#endif
