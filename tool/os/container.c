// SPDX-License-Identifier: GPL-2.0
/*
 * Every runtime puts the id in the name of the cgroup, so there is no need to
 * ask one. With the cgroupfs driver the name is ID or RUNTIME-ID. With
 * systemd's it is RUNTIME-ID.scope, or SLICE:RUNTIME:ID where the two are mixed.
 */
#include <fts.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "os/container.h"
#include "util/alloc.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define SHORT_ID_DIGITS 12
#define ID_DIGITS 64

const char *container_id(const char *word)
{
	const char *scheme_end = strstr(word, "://");
	const char *id = scheme_end ? scheme_end + strlen("://") : word;
	size_t digits = strspn(id, HEX_DIGITS);

	if (id[digits] || digits < SHORT_ID_DIGITS || digits > ID_DIGITS)
		return NULL;
	return id;
}

static bool ends_with(const char *name, size_t length, const char *end)
{
	return length >= strlen(end) &&
	       !strncmp(name + length - strlen(end), end, strlen(end));
}

static bool names_container(const char *name, size_t length, const char *id)
{
	if (ends_with(name, length, ".scope"))
		length -= strlen(".scope");
	if (length < ID_DIGITS)
		return false;

	length -= ID_DIGITS;
	if (strspn(name + length, HEX_DIGITS) != ID_DIGITS ||
	    strncasecmp(name + length, id, strlen(id)) != 0)
		return false;

	/* Podman's and CRI-O's monitor has a cgroup beside the container's. */
	if (ends_with(name, length, "conmon-"))
		return false;
	return !length || strchr("-:", name[length - 1]);
}

size_t container_in_path(const char *path, const char *id)
{
	for (const char *name = path; *name;) {
		size_t length = strcspn(name, "/");

		if (names_container(name, length, id))
			return (size_t)(name - path) + length;
		name += length + (name[length] == '/');
	}
	return 0;
}

void container_find_cgroups(const char *root, const char *id,
			    struct strings *paths)
{
	char *roots[] = { xstrcopy(root), NULL };
	FTS *tree = must_exist(
		fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL));
	FTSENT *entry;

	while ((entry = fts_read(tree))) {
		if (entry->fts_info != FTS_D || !entry->fts_level ||
		    !names_container(entry->fts_name, entry->fts_namelen, id))
			continue;
		strings_add(paths, xstrcopy(entry->fts_path + strlen(root)));
		/* A manager inside it may repeat the name. */
		fts_set(tree, entry, FTS_SKIP);
	}
	fts_close(tree);
	free(roots[0]);
}

int container_is_ambiguous(const char *id, const struct strings *paths,
			   struct error *error)
{
	return error_set(
		error,
		"%zu containers have an id that begins with %s; give -G more of it, or the path of one, such as %s or %s",
		paths->count, id, paths->items[0], paths->items[1]);
}
