/* SPDX-License-Identifier: GPL-2.0 */
/* For the files that define schemas. It changes their warnings. */
#ifndef MEMNODE_MODEL_FIELD_LISTS_H
#define MEMNODE_MODEL_FIELD_LISTS_H

#include "model/schema.h"

/*
 * A list names every member of its struct, in order. This copies the struct by
 * the list, so one that is left out is a compile error.
 */
#pragma GCC diagnostic error "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#define READ_MEMBER(member, ...) from->member /* fails if a list has a gap */
#define CHECK_COMPLETE(name, LIST)                                     \
	static __attribute__((unused)) OF check_##name(const OF *from) \
	{                                                              \
		return (OF){ LIST(READ_MEMBER) };                      \
	}

#define SUM .role = ROLE_SUM
#define INFO .role = ROLE_INFO
#define ENUM(nr, other) .count = (nr), .fallback = (other)

#endif
