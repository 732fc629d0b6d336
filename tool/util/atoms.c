// SPDX-License-Identifier: GPL-2.0
/* Interns strings and lists of strings, so that they compare by address. */
#include "util/atoms.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* In the table, the bytes follow this header. */
struct atom {
	const void *bytes;
	size_t size;
	bool kept;
};

static bool atom_matches(const void *item, const void *key)
{
	const struct atom *a = item, *b = key;

	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

static const void *intern(struct atoms *atoms, const void *bytes, size_t size)
{
	struct atom key = { .bytes = bytes, .size = size }, *atom;
	uint64_t hash = hash_bytes(bytes, size);

	atom = hash_find(&atoms->table, hash, atom_matches, &key);
	if (!atom) {
		atom = xzalloc(1, sizeof(*atom) + size);
		atom->bytes = memcpy(atom + 1, bytes, size);
		atom->size = size;
		hash_add(&atoms->table, hash, atom);
	}
	return atom->bytes;
}

const char *atom_text(struct atoms *atoms, const char *raw)
{
	size_t length = 0;
	const char *atom;
	char *text;

	if (!raw)
		return NULL;

	/* Nearly all names are ASCII, and so need no copy to be made valid. */
	while ((signed char)raw[length] > 0)
		length++;
	if (!raw[length])
		return intern(atoms, raw, length + 1);

	text = text_valid(raw);
	atom = intern(atoms, text, strlen(text) + 1);
	free(text);
	return atom;
}

const char *const *atom_list(struct atoms *atoms, const char *const *items,
			     size_t count)
{
	return intern(atoms, items, (count + 1) * sizeof(*items));
}

void atom_keep(const char *atom)
{
	if (atom)
		((struct atom *)atom - 1)->kept = true;
}

static bool keep_or_free(void *item,
			 __attribute__((unused)) const void *context)
{
	struct atom *atom = item;

	if (!atom->kept) {
		free(atom);
		return false;
	}
	atom->kept = false;
	return true;
}

void atoms_prune(struct atoms *atoms)
{
	hash_filter(&atoms->table, keep_or_free, NULL);
}

void atoms_free(struct atoms *atoms)
{
	hash_free(&atoms->table, free);
}
