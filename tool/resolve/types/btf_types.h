/* SPDX-License-Identifier: GPL-2.0 */
/* Types from BTF. */
#ifndef MEMNODE_RESOLVE_TYPES_BTF_TYPES_H
#define MEMNODE_RESOLVE_TYPES_BTF_TYPES_H

#include "model/type.h"

struct btf_types;

/* A module's BTF needs the kernel's as its @base. Sets errno on failure. */
struct btf_types *btf_types_open(const char *path, struct btf_types *base,
				 struct type_pool *pool);
void btf_types_close(struct btf_types *types);

/*
 * A struct, union or alias of one, by a name as type_answers_to() takes it.
 * The result is complete; or NULL, also if several types have that name.
 */
struct type *btf_types_find(struct btf_types *types, const char *name);

#endif
