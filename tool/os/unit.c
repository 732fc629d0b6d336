// SPDX-License-Identifier: GPL-2.0
/* systemd names each cgroup after its unit, so there is no need to ask it. */
#include <fts.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "os/unit.h"
#include "util/alloc.h"

static bool has_suffix(const char *name, const char *suffix)
{
	const char *dot = strrchr(name, '.');

	return dot && !strcmp(dot, suffix);
}

/* Units of the other types have no processes. */
static bool has_type(const char *name)
{
	static const char *const types[] = { ".service", ".scope", ".slice",
					     ".socket",	 ".mount", ".swap" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (has_suffix(name, types[i]))
			return true;
	}
	return false;
}

/* A name that could be a controller's file, as "cpu.service", gets a "_". */
static bool is_cgroup_of(const char *directory, const char *unit)
{
	return !strcmp(directory + (directory[0] == '_'), unit);
}

/* What is not below slices alone has been delegated to another manager. */
static void search(const char *root, const char *unit, bool delegated_too,
		   struct strings *paths)
{
	char *roots[] = { xstrcopy(root), NULL };
	FTS *tree = must_exist(
		fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL));
	FTSENT *entry;

	while ((entry = fts_read(tree))) {
		if (entry->fts_info != FTS_D || !entry->fts_level)
			continue;
		if (is_cgroup_of(entry->fts_name, unit))
			strings_add(paths,
				    xstrcopy(entry->fts_path + strlen(root)));
		if (!delegated_too && !has_suffix(entry->fts_name, ".slice"))
			fts_set(tree, entry, FTS_SKIP);
	}
	fts_close(tree);
	free(roots[0]);
}

void unit_find_cgroups(const char *root, const char *name,
		       struct strings *paths)
{
	char *unit = xformat("%s%s", name, has_type(name) ? "" : ".service");

	search(root, unit, false, paths);
	if (!paths->count)
		search(root, unit, true, paths);
	free(unit);
}
