/* SPDX-License-Identifier: GPL-2.0 */
/* Names for user code, also of processes that have since exited. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_USER_H
#define MEMNODE_RESOLVE_SYMBOLS_USER_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "uapi/memnode.h"

struct address_spaces;
struct user_symbols;

/* A word on the user stack that may be a return address. */
struct user_caller {
	uint64_t address;
	uint32_t offset; /* bytes above the stack pointer */
	uint32_t stamp;
};

/* Where a process was, as the module saw it. USER_SITE_GET defines stamps. */
struct user_sample {
	pid_t pid;
	uint64_t time; /* CLOCK_MONOTONIC, nanoseconds */
	uint64_t running_at; /* a later time in the same program, or 0 */
	uint64_t address;
	uint32_t stamp;
	struct user_caller callers[MEMNODE_MAX_CALLERS];
	size_t nr_callers;
};

/* Strings last until user_symbols_close(). What is not known is NULL or 0. */
struct user_location {
	const char *function; /* demangled */
	const char *symbol; /* @function, or the one it was inlined into */
	const char *dso; /* path, as the process saw it */
	uint64_t dso_offset;
	const char *file;
	unsigned int line;
	const char *via; /* the libc function that @function had called */
	const char *problem; /* why @function is NULL, and the remedy */
};

/*
 * Start following the executable mappings of all processes. Call it before
 * tracking starts. On failure returns NULL, with cause and remedy in @error.
 */
struct user_symbols *user_symbols_open(char *error, size_t size);
void user_symbols_close(struct user_symbols *symbols);

/* Do without files, lines and inlined functions, which cost the most. */
void user_symbols_skip_dwarf(struct user_symbols *symbols);

/* Reads the C library's symbols now, as nearly every site will need them. */
void user_symbols_load_libc(struct user_symbols *symbols);

/* When this descriptor polls readable, call user_symbols_update(). */
int user_symbols_fd(const struct user_symbols *symbols);
void user_symbols_update(struct user_symbols *symbols);

/* Mapping events that the kernel dropped because they were not read in time. */
uint64_t user_symbols_lost(const struct user_symbols *symbols);

/* Call user_symbols_update() between fetching a sample and resolving it. */
void user_symbols_resolve(struct user_symbols *symbols,
			  const struct user_sample *sample,
			  struct user_location *location);

/* NULL if @symbols is. */
const struct address_spaces *user_symbols_spaces(
	const struct user_symbols *symbols);

#endif
