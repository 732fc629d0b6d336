/* SPDX-License-Identifier: GPL-2.0 */
/* The names that a capture has defined so far, and records that refer to them. */
#ifndef MEMNODE_SOURCE_CAPTURE_DICTIONARY_H
#define MEMNODE_SOURCE_CAPTURE_DICTIONARY_H

#include "source/capture/schema.h"
#include "source/capture/wire.h"

/* All zeros but for @names is an empty one. */
struct dictionary {
	struct names *names; /* for atoms and blanks */
	struct {
		void **items; /* by their numbers, less 1 */
		size_t count;
	} kinds[NR_RECORD_KINDS];
	struct member *members; /* of the type that comes next */
	size_t nr_members;
	uint64_t bytes;
	const char *excess; /* the limit that a failure was due to, if any */
};

/* Whether records of @kind are for dictionary_define(). */
static inline bool is_definition(enum record_kind kind)
{
	return kind >= RECORD_STRING && kind <= RECORD_MEMBER;
}

/* Both return false for a record that is malformed, or beyond a limit. */
bool dictionary_define(struct dictionary *dictionary, enum record_kind kind,
		       struct span fields);

/* Sets each member of @object that has a slot. */
bool dictionary_decode(struct dictionary *dictionary, enum record_kind kind,
		       struct span fields, void *object);

void dictionary_free(struct dictionary *dictionary);

#endif
