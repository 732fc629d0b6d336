// SPDX-License-Identifier: GPL-2.0
/*
 * In /sys/kernel/slab, a cache that cannot be merged is a directory. The
 * others are links, and those that were merged have the same target.
 */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source/module/sysfs.h"
#include "util/alloc.h"

/* Both are atoms. */
struct entry {
	const char *name;
	const char *target; /* the name itself for a directory */
};

struct listing {
	struct entry *entries;
	size_t count;
};

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->name,
		      ((const struct entry *)b)->name);
}

static struct entry read_entry(DIR *dir, const struct dirent *file,
			       struct atoms *atoms)
{
	const char *name = atom_text(atoms, file->d_name);
	char target[NAME_MAX + 1] = "";

	if (file->d_type == DT_DIR ||
	    readlinkat(dirfd(dir), file->d_name, target, NAME_MAX) < 0)
		return (struct entry){ name, name };
	return (struct entry){ name, atom_text(atoms, target) };
}

static void list_caches(const char *root, struct listing *listing,
			struct atoms *atoms)
{
	char *path = xformat("%s/kernel/slab", root);
	DIR *dir = opendir(path);
	const struct dirent *file;

	free(path);
	if (!dir)
		return;

	while ((file = readdir(dir))) {
		/* The targets, whose names begin with a colon, are no aliases. */
		if (file->d_name[0] != ':')
			*array_push(listing->entries, listing->count) =
				read_entry(dir, file, atoms);
	}
	closedir(dir);
	if (listing->count)
		qsort(listing->entries, listing->count,
		      sizeof(*listing->entries), compare_entries);
}

static void find_aliases(const struct listing *listing, struct cache *cache,
			 struct atoms *atoms)
{
	const char *name = cache->name, *target = NULL, **aliases;
	size_t count = 0;

	for (size_t i = 0; i < listing->count; i++) {
		if (listing->entries[i].name == name)
			target = listing->entries[i].target;
	}
	if (!target)
		return;

	aliases = xzalloc(listing->count, sizeof(*aliases));
	for (size_t i = 0; i < listing->count; i++) {
		const struct entry *entry = &listing->entries[i];

		if (entry->target == target && entry->name != name)
			aliases[count++] = entry->name;
	}
	cache->merged_with = atom_list(atoms, aliases, count);
	cache->merged_as = count ? target : NULL;
	free(aliases);
}

void sysfs_resolve_caches(const char *root, const struct snapshot *snapshot,
			  struct names *names)
{
	struct listing listing = {};
	bool listed = false;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct cache *cache = row_cache(&snapshot->rows[i]);

		if (!cache->name || cache->record.resolved)
			continue;
		if (!listed)
			list_caches(root, &listing, &names->atoms);
		listed = true;
		find_aliases(&listing, cache, &names->atoms);
		cache->record.resolved = true;
	}
	free(listing.entries);
}
