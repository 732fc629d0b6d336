// SPDX-License-Identifier: GPL-2.0
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "os/cgroup_v1.h"
#include "os/proc_maps.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/strings.h"

#define V2_REMEDY "boot with systemd.unified_cgroup_hierarchy=1"

/* The mount points of those that have any group below their root. */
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

void cgroup_v1_check_root(struct cgroup *cgroup)
{
	if (cgroup->parent || !cgroup->path || cgroup->checked)
		return;
	cgroup->checked = true;
	cgroup->problem = cgroup_v1_problem();
	if (cgroup->problem)
		cgroup->path = NULL;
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
