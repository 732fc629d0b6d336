// SPDX-License-Identifier: GPL-2.0
#include <stdalign.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "model/detach.h"
#include "util/alloc.h"

struct copy {
	const void *original;
	alignas(max_align_t) char bytes[];
};

static bool is_copy_of(const void *item, const void *original)
{
	return ((const struct copy *)item)->original == original;
}

/* Rows that shared a record share its copy. Returns whether that is new. */
static bool replace(struct copies *copies, void *reference, size_t size)
{
	void **record = reference;
	uint64_t hash = hash_mix(0, (uintptr_t)*record);
	struct copy *copy = hash_find(&copies->records, hash, is_copy_of,
				      *record);
	bool is_new = !copy;

	if (is_new) {
		copy = xzalloc(1, sizeof(*copy) + size);
		copy->original = *record;
		memcpy(copy->bytes, *record, size);
		hash_add(&copies->records, hash, copy);
	}
	*record = copy->bytes;
	return is_new;
}

#define REPLACE(copies, record) replace(copies, &(record), sizeof(*(record)))

static void detach_frame(struct copies *copies, struct frame **frame)
{
	if (REPLACE(copies, *frame))
		(*frame)->parent = NULL;
}

static void detach_owner(struct copies *copies, struct owner **owner)
{
	struct atoms *atoms = &copies->owner_atoms;
	struct cgroup *cgroup;

	if (!REPLACE(copies, *owner))
		return;
	(*owner)->comm = atom_text(atoms, (*owner)->comm);
	if (!REPLACE(copies, (*owner)->cgroup))
		return;
	cgroup = (*owner)->cgroup;
	cgroup->parent = NULL;
	cgroup->name = atom_text(atoms, cgroup->name);
	cgroup->path = atom_text(atoms, cgroup->path);
}

static void detach_origin(struct copies *copies, struct origin **origin)
{
	if (!REPLACE(copies, *origin))
		return;
	detach_frame(copies, &(*origin)->frame);
	detach_owner(copies, &(*origin)->owner);
	REPLACE(copies, (*origin)->user_site);
	REPLACE(copies, (*origin)->cache);
}

static void detach_access(struct copies *copies, struct access *access)
{
	detach_origin(copies, &access->origin);
	detach_owner(copies, &access->owner);
	REPLACE(copies, access->cache);
	REPLACE(copies, access->code);
	REPLACE(copies, access->region);
}

void snapshot_detach(struct snapshot *snapshot, struct copies *copies)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];

		detach_origin(copies, &row->origin);
		detach_frame(copies, &row->free_frame);
		detach_owner(copies, &row->free_owner);
		if (row->mapper)
			detach_owner(copies, &row->mapper);
		if (row->access)
			detach_access(copies, row->access);
	}
}

void copies_free(struct copies *copies)
{
	hash_free(&copies->records, free);
	atoms_free(&copies->owner_atoms);
}
