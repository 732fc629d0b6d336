/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the C library's code from the application's. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_LIBC_CODE_H
#define MEMNODE_RESOLVE_SYMBOLS_LIBC_CODE_H

#include <gelf.h>
#include <stdbool.h>

enum libc_share {
	LIBC_NONE,
	LIBC_ALL, /* libc itself, the dynamic loader or the vdso */
	LIBC_LINKED_IN, /* a static program */
};

enum libc_share libc_share_of(Elf *elf);

/* @symbol is the function's, or NULL if it has none. */
bool libc_owns(enum libc_share share, const char *symbol);

#endif
