// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a scope on the running machine: checks its tasks, turns the name of a
 * cgroup, a unit or a container into a directory, and lists its members.
 */
#include <errno.h>
#include <linux/magic.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "os/cgroup.h"
#include "os/namespaces.h"
#include "os/proc.h"
#include "source/scope.h"
#include "util/alloc.h"
#include "util/file.h"

#define ROOT_CGROUP_ID 1

static int check_task(const struct scope *scope, pid_t id, struct error *error)
{
	bool is_thread = scope->kind == SCOPE_THREADS;
	struct task task;

	if (kill(id, 0) && errno == ESRCH)
		return error_set(error, "there is no %s %d",
				 is_thread ? "thread" : "process", id);
	if (is_thread || !task_read(id, &task) || task.name.pid == id)
		return 0;
	return error_set(error,
			 "%d is a thread of process %d; use -t for threads", id,
			 task.name.pid);
}

static int check_tasks(const struct scope *scope, struct error *error)
{
	/* In another pid namespace, the module's refusal is the better message. */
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

/* Says why @paths, the cgroups that go by @name, are not exactly one. */
static void explain_matches(const char *root, const char *name,
			    const struct strings *paths, struct error *error)
{
	const char *id = container_id(name);

	if (id && paths->count)
		container_is_ambiguous(id, paths, error);
	else if (id)
		error_set(
			error,
			"no running container has the id %s in the hierarchy at %s; 'docker ps', 'podman ps' or 'crictl ps' lists the ids",
			id, root);
	else if (paths->count)
		error_set(
			error,
			"%zu units are named '%s'; give -G the path of one, such as %s or %s",
			paths->count, name, paths->items[0], paths->items[1]);
	else if (!strchr(name, '/'))
		error_set(
			error,
			"there is no cgroup '%s' in the hierarchy at %s, nor a running systemd unit of that name; 'systemd-cgls' lists both, and a container goes by 12 or more digits of its id",
			name, root);
	else
		error_set(error,
			  "there is no cgroup '%s' in the hierarchy at %s",
			  name, root);
}

/* Returns a new string. A path wins over a container or unit of that name. */
static char *find_below(const char *root, const char *name, struct error *error)
{
	char *directory = xformat("%s/%s", root, name);
	struct strings paths = {};

	if (cgroup_id_of(directory))
		return directory;
	free(directory);

	if (container_id(name))
		container_find_cgroups(root, container_id(name), &paths);
	else if (!strchr(name, '/'))
		unit_find_cgroups(root, name, &paths);
	directory = paths.count == 1 ? xformat("%s%s", root, paths.items[0]) :
				       NULL;
	if (!directory)
		explain_matches(root, name, &paths, error);
	strings_free(&paths);
	return directory;
}

char *cgroup_find_directory(const char *name, struct error *error)
{
	char *root, *path;

	if (name[0] == '/' && cgroup_id_of(name))
		return xstrcopy(name);

	/* /proc/PID/cgroup starts at the namespace's root, reports at the host's. */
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

/* Returns the end of @directory that follows the root cgroup's, or NULL. */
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
	char *directory = cgroup_find_directory(scope->cgroup, error);

	if (!directory)
		return -1;
	scope->cgroup_directory = realpath(directory, NULL);
	free(directory);
	if (!scope->cgroup_directory)
		return error_system(error, errno, "cannot open cgroup '%s'",
				    scope->cgroup);
	scope->cgroup_id = cgroup_id_of(scope->cgroup_directory);
	scope->cgroup_path = part_below_root(scope->cgroup_directory);
	return 0;
}

int scope_resolve(struct scope *scope, struct error *error)
{
	return scope->kind == SCOPE_CGROUP ? find_cgroup(scope, error) :
					     check_tasks(scope, error);
}

bool scope_was_removed(const struct scope *scope)
{
	return scope->kind == SCOPE_CGROUP &&
	       !cgroup_id_of(scope->cgroup_directory);
}

/* Fills an empty set with the processes that a scope of tasks has now. */
static void list_processes(const struct scope *scope, struct id_set *processes)
{
	struct id_set threads = {};
	struct task task;

	for (size_t i = 0; i < scope->nr_ids; i++) {
		if (task_read(scope->ids[i], &task))
			id_set_add(processes, task.name.pid);
	}
	if (scope->kind != SCOPE_THREADS && !scope->no_children)
		tasks_of_families(&threads, processes);
	id_set_free(&threads);
}

static bool add_process(void *processes, pid_t pid)
{
	id_set_add(processes, pid);
	return true;
}

int scope_list_processes(const struct scope *scope, struct id_set *processes)
{
	if (scope->kind == SCOPE_SYSTEM)
		return proc_for_each_id("/proc", add_process, processes);
	if (scope->kind == SCOPE_CGROUP)
		processes_of_cgroup(processes, scope->cgroup_directory);
	else
		list_processes(scope, processes);
	return 0;
}

void scope_filter(const struct scope *scope, struct snapshot *snapshot,
		  struct names *names)
{
	struct scope members = *scope;
	struct id_set processes = {};
	size_t kept = 0;

	if (scope->kind == SCOPE_PROCESSES) {
		list_processes(scope, &processes);
		members.ids = processes.ids;
		members.nr_ids = processes.count;
	}
	for_each_row(row, snapshot) {
		if (scope->cgroup_path) {
			names_resolve_cgroup(names, row->origin->owner->cgroup);
			names_resolve_cgroup(names, row_owner(row)->cgroup);
		}
		if (scope_includes(&members, row))
			snapshot->rows[kept++] = *row;
	}
	snapshot->nr_rows = kept;
	id_set_free(&processes);
}

/* 0 if the task has gone, or has no memory of its own. */
static uint64_t status_kib(const char *status, const char *label)
{
	uint64_t kib;

	return status && file_field(status, label, &kib) ? kib : 0;
}

/*
 * Exact figures would take a walk of the page tables at every interval. The
 * counters in /proc are cheap, but count a shared page in each process: so files
 * and shared memory are taken from the process that has the most.
 */
static struct value resident_in_tasks(const struct scope *scope)
{
	uint64_t anonymous = 0, most_shared = 0;
	struct id_set processes = {};

	list_processes(scope, &processes);
	for (size_t i = 0; i < processes.count; i++) {
		char *status = file_read("/proc/%d/status", processes.ids[i]);
		uint64_t shared = status_kib(status, "\nRssFile:") +
				  status_kib(status, "\nRssShmem:") +
				  status_kib(status, "\nHugetlbPages:");

		anonymous += status_kib(status, "\nRssAnon:");
		most_shared = MAX(most_shared, shared);
		free(status);
	}
	id_set_free(&processes);
	if (!anonymous && !most_shared)
		return (struct value){};
	return number_value((anonymous + most_shared) * 1024);
}

static struct value resident_in_cgroup(const struct scope *scope)
{
	uint64_t bytes;

	if (!file_read_number(UINT64_MAX, &bytes, "%s/memory.current",
			      scope->cgroup_directory))
		return (struct value){};
	return number_value(bytes);
}

struct value scope_resident_bytes(const struct scope *scope,
				  const struct topology *topology)
{
	uint64_t used = 0;

	if (scope_is_tasks(scope))
		return resident_in_tasks(scope);
	if (scope->kind == SCOPE_CGROUP)
		return resident_in_cgroup(scope);
	for (size_t i = 0; i < topology->nr_nodes; i++)
		used += node_used_bytes(&topology->nodes[i]);
	return number_value(used);
}
