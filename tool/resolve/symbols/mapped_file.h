/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the very file that a process mapped, wherever it is now. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_MAPPED_FILE_H
#define MEMNODE_RESOLVE_SYMBOLS_MAPPED_FILE_H

#include "resolve/symbols/mapping_event.h"

#define VDSO_PATH "[vdso]"
#define MAX_ROOTS 3

/* A process that mapped the file. It may have exited. */
struct mapper {
	pid_t pid;
	pid_t parent; /* 0 if unknown */
	struct mapped_range range;
};

/* Prefixes under which a mapper's paths may be valid, the likeliest first. */
struct root_list {
	char prefix[MAX_ROOTS][32];
	size_t count;
};

void mapper_roots(const struct mapper *mapper, struct root_list *roots);

/* VDSO_PATH opens our own, which only processes of our word size share. */
bool mapper_has_our_vdso(const struct mapper *mapper);

/* Returns 0 or a negative errno: -ESTALE if another file has taken @path. */
int mapped_file_open(struct elf_file *file, const char *path,
		     const struct file_identity *identity,
		     const struct mapper *mapper);

/* Returns a new string, without the mark that the kernel adds to it. */
char *path_before_deletion(const char *path);

#endif
