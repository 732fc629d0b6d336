// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/magic.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "os/cgroup.h"
#include "os/namespaces.h"
#include "model/scope.h"
#include "util/alloc.h"
#include "util/file.h"

#define ROOT_CGROUP_ID 1
#define MAX_IDS_DESCRIBED 4

static int check_task(const struct scope *scope, pid_t id, struct error *error)
{
	bool is_thread = scope->kind == SCOPE_THREADS;
	uint64_t leader = 0;
	char *status;

	if (kill(id, 0) && errno == ESRCH)
		return error_set(error, "there is no %s %d",
				 is_thread ? "thread" : "process", id);
	if (is_thread)
		return 0;

	status = file_read("/proc/%d/status", id);
	if (status && file_field(status, "\nTgid:", &leader) &&
	    leader != (uint64_t)id) {
		free(status);
		return error_set(
			error,
			"%d is a thread of process %d; use -t for threads", id,
			(pid_t)leader);
	}
	free(status);
	return 0;
}

static int check_tasks(const struct scope *scope, struct error *error)
{
	/* There the module refuses any id, and that is the thing to report. */
	if (!in_initial_namespace(NAMESPACE_PID))
		return 0;

	for (size_t i = 0; i < scope->nr_ids; i++) {
		if (check_task(scope, scope->ids[i], error))
			return -1;
	}
	return 0;
}

/* Returns 0 if @path is not a directory of a cgroup2 mount. */
static uint64_t cgroup_id_of(const char *path)
{
	struct statfs filesystem;
	struct stat file;

	if (statfs(path, &filesystem) ||
	    filesystem.f_type != CGROUP2_SUPER_MAGIC || stat(path, &file) ||
	    !S_ISDIR(file.st_mode))
		return 0;
	return file.st_ino;
}

/* Returns a new string: where the whole hierarchy is mounted. */
static char *find_cgroup_root(struct error *error)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *root = NULL;

	if (!mounts) {
		error_system(error, errno, "cannot read /proc/self/mounts");
		return NULL;
	}
	while (!root && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "cgroup2") &&
		    cgroup_id_of(mount->mnt_dir) == ROOT_CGROUP_ID)
			root = xstrcopy(mount->mnt_dir);
	}
	endmntent(mounts);

	if (!root)
		error_set(
			error,
			"the cgroup2 root is not mounted; run 'mount -t cgroup2 none /sys/fs/cgroup'");
	return root;
}

/* Returns a new string: the directory of the unit's cgroup. */
static char *find_unit(const char *root, const char *name, struct error *error)
{
	struct strings paths = {};
	char *directory = NULL;

	unit_find_cgroups(root, name, &paths);
	if (paths.count == 1)
		directory = xformat("%s%s", root, paths.items[0]);
	else if (paths.count)
		error_set(
			error,
			"%zu units are named '%s'; give -G the path of one, such as %s or %s",
			paths.count, name, paths.items[0], paths.items[1]);
	else
		error_set(
			error,
			"there is no cgroup '%s' in the hierarchy at %s, nor a running systemd unit of that name; 'systemd-cgls' lists both, and a container goes by 12 or more digits of its id",
			name, root);
	strings_free(&paths);
	return directory;
}

/* Returns a new string: the directory of the container's cgroup. */
static char *find_container(const char *root, const char *id,
			    struct error *error)
{
	struct strings paths = {};
	char *directory = NULL;

	container_find_cgroups(root, id, &paths);
	if (paths.count == 1)
		directory = xformat("%s%s", root, paths.items[0]);
	else if (paths.count)
		container_is_ambiguous(id, &paths, error);
	else
		error_set(
			error,
			"no running container has the id %s in the hierarchy at %s; 'docker ps', 'podman ps' or 'crictl ps' lists the ids",
			id, root);
	strings_free(&paths);
	return directory;
}

/* Returns a new string. A path goes before a container or a unit of its name. */
static char *find_below(const char *root, const char *name, struct error *error)
{
	char *path = xformat("%s/%s", root, name);

	if (cgroup_id_of(path))
		return path;
	free(path);
	if (container_id(name))
		return find_container(root, container_id(name), error);
	if (!strchr(name, '/'))
		return find_unit(root, name, error);

	error_set(error, "there is no cgroup '%s' in the hierarchy at %s", name,
		  root);
	return NULL;
}

char *scope_cgroup_directory(const struct scope *scope, struct error *error)
{
	const char *name = scope->cgroup;
	char *root, *path;

	if (name[0] == '/' && cgroup_id_of(name))
		return xstrcopy(name);

	/* /proc/PID/cgroup and reports would mean different cgroups by it. */
	if (!in_initial_namespace(NAMESPACE_CGROUP)) {
		error_set(
			error,
			"in a cgroup namespace, '%s' could start at either root; give -G the full path of a directory under a cgroup2 mount",
			name);
		return NULL;
	}

	root = find_cgroup_root(error);
	path = root ? find_below(root, name, error) : NULL;
	if (!path)
		cgroup_v1_explain(name, error);
	free(root);
	return path;
}

static const char *part_below_root(const char *directory)
{
	const char *rest = directory;
	uint64_t id = 0;

	while (id != ROOT_CGROUP_ID && (rest = strchr(rest + 1, '/'))) {
		char *above = xformat("%.*s", (int)(rest - directory),
				      directory);

		id = cgroup_id_of(above);
		free(above);
	}
	return rest;
}

static int find_cgroup(struct scope *scope, struct error *error)
{
	char *directory = scope_cgroup_directory(scope, error);

	if (!directory)
		return -1;
	scope->cgroup_path = realpath(directory, NULL);
	free(directory);
	if (!scope->cgroup_path)
		return error_system(error, errno, "cannot open cgroup '%s'",
				    scope->cgroup);
	scope->cgroup_id = cgroup_id_of(scope->cgroup_path);
	scope->from_root = part_below_root(scope->cgroup_path);
	return 0;
}

int scope_resolve(struct scope *scope, struct error *error)
{
	return scope->kind == SCOPE_CGROUP ? find_cgroup(scope, error) :
					     check_tasks(scope, error);
}

bool scope_was_removed(const struct scope *scope)
{
	return scope->kind == SCOPE_CGROUP && !cgroup_id_of(scope->cgroup_path);
}

static char *describe_tasks(const struct scope *scope, const char *one,
			    const char *many)
{
	char *text;

	if (scope->nr_ids > MAX_IDS_DESCRIBED)
		return xformat("%zu %s", scope->nr_ids, many);

	text = xformat("%s %d", scope->nr_ids == 1 ? one : many, scope->ids[0]);
	for (size_t i = 1; i < scope->nr_ids; i++)
		xappend(&text, ", ", "%d", scope->ids[i]);
	return text;
}

char *scope_describe(const struct scope *scope, const char *command)
{
	switch (scope->kind) {
	case SCOPE_COMMAND:
		return xformat("command '%s'", command);
	case SCOPE_PROCESSES:
		return describe_tasks(scope, "process", "processes");
	case SCOPE_THREADS:
		return describe_tasks(scope, "thread", "threads");
	case SCOPE_CGROUP:
		return xformat("cgroup %s", scope->cgroup);
	default:
		return xstrcopy("the whole system");
	}
}
