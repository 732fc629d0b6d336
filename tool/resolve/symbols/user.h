/* SPDX-License-Identifier: GPL-2.0 */
/* Names for user code, also of processes that have since exited. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_USER_H
#define MEMNODE_RESOLVE_SYMBOLS_USER_H

#include "model/names.h"
#include "util/error.h"

struct address_spaces;
struct user_symbols;

/*
 * Starts following the executable mappings of all processes. Call it before
 * tracking starts. Returns NULL on failure.
 */
struct user_symbols *user_symbols_open(struct error *error);

/* The same, but it knows only the mappings that its spaces are given. */
struct user_symbols *user_symbols_new(size_t max_descriptors,
				      size_t max_history);
void user_symbols_close(struct user_symbols *symbols);

/* Skips files, lines and inlined functions, which cost the most. */
void user_symbols_skip_dwarf(struct user_symbols *symbols, bool skip);

/* Reads the C library's symbols now, as nearly every site will need them. */
void user_symbols_load_libc(struct user_symbols *symbols);

/* Update the spaces between fetching a sample and resolving it. */
void user_symbols_resolve(struct user_symbols *symbols,
			  const struct user_sample *sample,
			  struct user_location *location);

/* NULL if @symbols is. */
struct address_spaces *user_symbols_spaces(const struct user_symbols *symbols);

#endif
