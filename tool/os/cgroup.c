// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the cgroups of containers and systemd units, and detects workloads that
 * are only in cgroup v1.
 */
#include "os/cgroup.h"

#include <linux/magic.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define SHORT_ID_DIGITS 12
#define ID_DIGITS 64
#define V2_REMEDY "boot with systemd.unified_cgroup_hierarchy=1"

/* A search for the cgroups of a container or a unit. */
struct search {
	const char *root;
	const char *name;
	bool delegated_too; /* for units: also look below services and scopes */
	struct strings *paths;
};

FTS *cgroup_tree_open(const char *root)
{
	char *roots[] = { (char *)root, NULL };

	return must_exist(fts_open(
		roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT,
		NULL));
}

/* Visits @root and the cgroups below. @visit returns whether to descend. */
static void walk_cgroups(const char *root,
			 bool (*visit)(void *context, const FTSENT *cgroup),
			 void *context)
{
	FTS *tree = cgroup_tree_open(root);
	FTSENT *entry;

	while ((entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D && !visit(context, entry))
			fts_set(tree, entry, FTS_SKIP);
	}
	fts_close(tree);
}

static bool add_threads(void *threads, const FTSENT *cgroup)
{
	id_set_read(threads, cgroup->fts_path, "cgroup.threads");
	return true;
}

void tasks_of_cgroup(struct id_set *threads, const char *directory)
{
	walk_cgroups(directory, add_threads, threads);
}

static bool add_processes(void *processes, const FTSENT *cgroup)
{
	id_set_read(processes, cgroup->fts_path, "cgroup.procs");
	return true;
}

void processes_of_cgroup(struct id_set *processes, const char *directory)
{
	walk_cgroups(directory, add_processes, processes);
}

static void add_match(const struct search *search, const FTSENT *cgroup)
{
	strings_add(search->paths,
		    xstrcopy(cgroup->fts_path + strlen(search->root)));
}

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
	       starts_with(name + length - strlen(end), end);
}

/*
 * Every runtime puts the id in the name of the cgroup, so there is no need to
 * ask one. With the cgroupfs driver the name is ID or RUNTIME-ID. With
 * systemd's it is RUNTIME-ID.scope, or SLICE:RUNTIME:ID where the two are mixed.
 */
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

static bool match_container(void *context, const FTSENT *cgroup)
{
	const struct search *search = context;

	if (!cgroup->fts_level ||
	    !names_container(cgroup->fts_name, cgroup->fts_namelen,
			     search->name))
		return true;
	add_match(search, cgroup);
	/* A manager inside it may repeat the name. */
	return false;
}

void container_find_cgroups(const char *root, const char *id,
			    struct strings *paths)
{
	struct search search = { .root = root, .name = id, .paths = paths };

	walk_cgroups(root, match_container, &search);
}

int container_is_ambiguous(const char *id, const struct strings *paths,
			   struct error *error)
{
	return error_set(
		error,
		"%zu containers have an id that begins with %s; give -G more of it, or the path of one, such as %s or %s",
		paths->count, id, paths->items[0], paths->items[1]);
}

static bool has_suffix(const char *name, const char *suffix)
{
	return ends_with(name, strlen(name), suffix);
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

/* A cgroup below anything but slices belongs to another manager. */
static bool match_unit(void *context, const FTSENT *cgroup)
{
	const struct search *search = context;

	if (!cgroup->fts_level)
		return true;
	if (is_cgroup_of(cgroup->fts_name, search->name))
		add_match(search, cgroup);
	return search->delegated_too || has_suffix(cgroup->fts_name, ".slice");
}

/* systemd names each cgroup after its unit, so there is no need to ask it. */
void unit_find_cgroups(const char *root, const char *name,
		       struct strings *paths)
{
	char *unit = xformat("%s%s", name, has_type(name) ? "" : ".service");
	struct search search = { .root = root, .name = unit, .paths = paths };

	walk_cgroups(root, match_unit, &search);
	search.delegated_too = true;
	if (!paths->count)
		walk_cgroups(root, match_unit, &search);
	free(unit);
}

/* The hierarchies that have any cgroup below their root; for v1, by path. */
struct hierarchies {
	struct strings v1;
	bool v2;
};

static void find_hierarchies(struct hierarchies *used)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	struct stat root;

	while (mounts && (mount = getmntent(mounts))) {
		bool is_v1 = !strcmp(mount->mnt_type, "cgroup");

		/* Each directory within adds a link. */
		if ((!is_v1 && strcmp(mount->mnt_type, "cgroup2") != 0) ||
		    stat(mount->mnt_dir, &root) || root.st_nlink <= 2)
			continue;
		if (is_v1)
			strings_add(&used->v1, xstrcopy(mount->mnt_dir));
		else
			used->v2 = true;
	}
	if (mounts)
		endmntent(mounts);
}

/* Each line is ID:CONTROLLERS:PATH, and that of v2 has the id 0. */
static bool is_only_in_v1(pid_t pid)
{
	char *text = file_read("/proc/%d/cgroup", pid);
	bool in_v1 = false, in_v2 = false;

	for (char *rest = text; rest;) {
		char *path = strsep(&rest, "\n");
		const char *id = strsep(&path, ":");

		strsep(&path, ":");
		if (path && strcmp(path, "/") != 0)
			*(strcmp(id, "0") ? &in_v1 : &in_v2) = true;
	}
	free(text);
	return in_v1 && !in_v2;
}

static bool search_process(void *found, pid_t pid)
{
	*(bool *)found = is_only_in_v1(pid);
	return !*(bool *)found;
}

/* In a hybrid layout, systemd's units are in both, but containers need not be. */
const char *cgroup_v1_problem(void)
{
	struct hierarchies used = {};
	bool found;

	find_hierarchies(&used);
	found = used.v1.count && !used.v2;
	if (used.v1.count && used.v2)
		proc_for_each_id("/proc", search_process, &found);
	strings_free(&used.v1);
	if (!found)
		return NULL;
	return "workloads on this machine are only in cgroup v1, which memnode cannot follow, so they have no cgroup; tell them apart by process, or " V2_REMEDY;
}

static bool is_v1_group(const char *path)
{
	struct statfs filesystem;

	return !statfs(path, &filesystem) &&
	       filesystem.f_type == CGROUP_SUPER_MAGIC;
}

/* Returns a new string, or NULL. */
static char *find_group(const struct strings *roots, const char *name)
{
	if (is_v1_group(name))
		return xstrcopy(name);

	for (size_t i = 0; i < roots->count; i++) {
		char *path = xformat("%s/%s", roots->items[i],
				     name + strspn(name, "/"));

		if (is_v1_group(path))
			return path;
		free(path);
	}
	return NULL;
}

void cgroup_v1_explain(const char *name, struct error *error)
{
	struct hierarchies used = {};
	char *group;

	find_hierarchies(&used);
	group = find_group(&used.v1, name);
	if (group)
		error_set(
			error,
			"'%s' is only in cgroup v1, and -G needs v2; give -p the pids in %s/cgroup.procs, or " V2_REMEDY,
			name, group);
	else if (used.v1.count && !used.v2)
		error_set(
			error,
			"workloads on this machine are only in cgroup v1, and -G needs v2; give -p the pids of '%s', or " V2_REMEDY,
			name);
	free(group);
	strings_free(&used.v1);
}
