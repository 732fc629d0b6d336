// SPDX-License-Identifier: GPL-2.0
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "source/module/removed_cgroups.h"
#include "model/scope.h"
#include "util/alloc.h"

static bool is_atom(const void *item, const void *atom)
{
	return item == atom;
}

static uint64_t hash_atom(const char *atom)
{
	return hash_mix(0, (uintptr_t)atom);
}

/* A path as the rows spell it cannot be looked up if it is not UTF-8. */
static void list_paths(char *root, struct atoms *atoms,
		       struct hash_table *paths)
{
	FTS *tree = must_exist(fts_open(
		(char *[]){ root, NULL },
		FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL));
	const FTSENT *entry;

	while ((entry = fts_read(tree))) {
		const char *path;

		if (entry->fts_info != FTS_D)
			continue;
		path = entry->fts_path + strlen(root);
		path = atom_text(atoms, path[0] ? path : "/");
		hash_add(paths, hash_atom(path), (void *)path);
	}
	fts_close(tree);
}

static bool has_paths(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (row_owner(&snapshot->rows[i])->cgroup->path)
			return true;
	}
	return false;
}

int mark_removed_cgroups(const struct snapshot *snapshot, struct names *names,
			 struct error *error)
{
	const struct scope everything = { .cgroup = "." };
	char *root = scope_cgroup_directory(&everything, error);
	struct hash_table paths = {};

	/* Where workloads are only in cgroup v1, v2 need not be mounted. */
	if (!root && !has_paths(snapshot))
		return 0;
	if (!root)
		return error_set(
			error,
			"the machine's cgroup2 root is not mounted here, so removed cgroups cannot be told from others; give --by cache,site, or --interval");

	list_paths(root, &names->owner_atoms, &paths);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct owner *owner = row_owner(&snapshot->rows[i]);
		const char *path = owner->cgroup->path;

		if (path && !hash_find(&paths, hash_atom(path), is_atom, path))
			owner->flags |= MEMNODE_OWNER_F_CGROUP_GONE;
	}
	hash_free(&paths, NULL);
	free(root);
	return 0;
}
