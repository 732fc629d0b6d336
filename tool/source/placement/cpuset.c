// SPDX-License-Identifier: GPL-2.0
/* Reads what confines a process to some nodes: its memory policy and its cpuset. */
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "source/placement/memory.h"
#include "util/file.h"
#include "util/text.h"

struct hierarchy {
	char *root; /* where the cpuset controller is mounted, or NULL */
	bool is_v1;
};

struct policy policy_parse(struct placement *placement, const char *text)
{
	static const struct {
		const char *name;
		enum policy_mode mode;
	} modes[] = {
		{ "default", POLICY_DEFAULT },
		{ "local", POLICY_DEFAULT },
		{ "prefer (many)", POLICY_PREFER },
		{ "prefer", POLICY_PREFER },
		{ "bind", POLICY_BIND },
		{ "interleave", POLICY_INTERLEAVE },
		{ "weighted interleave", POLICY_INTERLEAVE },
	};
	struct policy policy = {};

	for (size_t i = 0; text && !policy.mode && i < ARRAY_SIZE(modes); i++) {
		if (!starts_with(text, modes[i].name))
			continue;
		policy.mode = modes[i].mode;
		text += strlen(modes[i].name);
		text += strcspn(text, ": \n");
	}
	if (policy.mode && *text++ == ':') {
		char *nodes = xformat("%.*s", (int)strspn(text, "0123456789,-"),
				      text);

		policy.nodes = placement_string(placement, nodes);
		free(nodes);
	}
	return policy;
}

/* The controller is in cgroup v2 unless a v1 hierarchy has it. */
static struct hierarchy find_hierarchy(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct hierarchy found = {};
	const struct mntent *mount;

	while (mounts && !found.is_v1 && (mount = getmntent(mounts))) {
		found.is_v1 = !strcmp(mount->mnt_type, "cgroup") &&
			      hasmntopt(mount, "cpuset");
		if (!found.is_v1 &&
		    (found.root || strcmp(mount->mnt_type, "cgroup2") != 0))
			continue;
		free(found.root);
		found.root = xstrcopy(mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return found;
}

/* @what is "cpus" or "mems". */
static char *read_effective(const struct hierarchy *hierarchy, const char *path,
			    const char *what)
{
	if (hierarchy->is_v1)
		return file_read("%s%s/cpuset.effective_%s", hierarchy->root,
				 path, what);
	return file_read("%s%s/cpuset.%s.effective", hierarchy->root, path,
			 what);
}

static const char *take_string(struct placement *strings, char *text)
{
	const char *copy = placement_string(strings, text);

	free(text);
	return copy;
}

/* In v2, a cgroup whose cpuset.mems is empty has its parent's. Cuts @path. */
static void find_setter(const struct hierarchy *hierarchy, char *path,
			struct placement *strings, struct cpuset *cpuset)
{
	while (!cpuset->directory && path[0] == '/' && path[1]) {
		char *mems = file_read("%s%s/cpuset.mems", hierarchy->root,
				       path);

		if (mems && *mems)
			cpuset->directory = take_string(
				strings,
				xformat("%s%s", hierarchy->root, path));
		free(mems);
		*strrchr(path, '/') = '\0';
	}
	if (!cpuset->directory)
		return;
	cpuset->parent_mems =
		take_string(strings, read_effective(hierarchy, path, "mems"));
	cpuset->migrates = !hierarchy->is_v1;
}

/*
 * Returns a new string, or NULL. A line is "ID:CONTROLLERS:PATH", and that of v2
 * has no controllers. Only a kernel with cpusets of v1 has /proc/PID/cpuset.
 */
static char *find_path(const char *cgroups, bool is_v1)
{
	char *text = xstrcopy(cgroups), *path = NULL;

	for (char *rest = text; rest && !path;) {
		char *line = strsep(&rest, "\n");
		const char *id = strsep(&line, ":");
		const char *controllers = strsep(&line, ":");

		if (line && (is_v1 ? strstr(controllers, "cpuset") != NULL :
				     !strcmp(id, "0")))
			path = xstrcopy(line);
	}
	free(text);
	return path;
}

/* In v2, a cgroup without the controller has its parent's cpuset. Cuts @path. */
static char *read_cpus(const struct hierarchy *hierarchy, char *path)
{
	char *cpus = NULL;

	while (path[0] == '/' && path[1] &&
	       !(cpus = read_effective(hierarchy, path, "cpus")))
		*strrchr(path, '/') = '\0';
	return cpus;
}

void cpuset_read(const char *status, const char *cgroups,
		 const struct cpu_map *map, struct placement *strings,
		 struct cpuset *cpuset)
{
	/* A host of containers has thousands of mounts, and this one stays. */
	static struct hierarchy hierarchy;
	const char *mems = strstr(status, "\nMems_allowed_list:\t");
	char *path = NULL, *cpus = NULL;
	struct node_set nodes = {};

	if (mems) {
		mems = strchr(mems, '\t') + 1;
		cpuset->mems = take_string(
			strings,
			xformat("%.*s", (int)strcspn(mems, "\n"), mems));
	}
	if (!hierarchy.root)
		hierarchy = find_hierarchy();
	if (hierarchy.root)
		path = find_path(cgroups, hierarchy.is_v1);
	if (path) {
		cpus = read_cpus(&hierarchy, path);
		find_setter(&hierarchy, path, strings, cpuset);
	}
	if (cpus) {
		cpu_map_nodes(map, cpus, &nodes);
		cpuset->cpu_nodes = take_string(strings, node_set_text(&nodes));
	}
	free(cpus);
	free(path);
}

char *cgroup_path_in(const char *cgroups)
{
	return find_path(cgroups, false);
}
