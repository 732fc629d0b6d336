/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel or one module, if its debug file is installed. */
#ifndef MEMNODE_RESOLVE_TYPES_KERNEL_IMAGE_H
#define MEMNODE_RESOLVE_TYPES_KERNEL_IMAGE_H

#include "resolve/types/program.h"

struct kernel_image;

/* Never NULL. @root is put before each path; a NULL @module is the kernel. */
struct kernel_image *kernel_image_open(const char *root, const char *module,
				       struct type_pool *pool);
void kernel_image_close(struct kernel_image *image);

/* What is wrong with the debug file that was found, and the remedy; or NULL. */
const char *kernel_image_problem(const struct kernel_image *image);

/* Both take a symbol as kallsyms has it, and an offset from there. */
struct type_result kernel_image_global(struct kernel_image *image,
				       const char *symbol, uint64_t offset);
struct type_result kernel_image_access(struct kernel_image *image,
				       const char *symbol, uint64_t offset,
				       bool is_store);

/* The source file of an instruction, or NULL. */
const char *kernel_image_source(struct kernel_image *image, const char *symbol,
				uint64_t offset, uint32_t *line);

#endif
