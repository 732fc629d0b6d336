// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "util.h"

#define ROOT "/sys/fs/cgroup"
#define CPUSET "memnode_cpuset"

/* Valid until the next call. */
static const char *path_of(const char *name, const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), ROOT "/%s/%s", name, file);
	return path;
}

bool cgroup2_mounted(void)
{
	return !access(ROOT "/cgroup.subtree_control", W_OK);
}

uint64_t cgroup_create(const char *name)
{
	struct stat status;

	if (mkdir(path_of(name, ""), 0755) && errno != EEXIST)
		die("cannot create the cgroup %s: %m", name);
	MUST(stat(path_of(name, ""), &status));
	return status.st_ino;
}

void cgroup_enter(const char *name)
{
	write_file(path_of(name, "cgroup.procs"), "0");
}

void cgroup_remove(const char *name)
{
	uint64_t end = deadline();

	cgroup_enter("");
	while (rmdir(path_of(name, "")))
		if (errno != EBUSY || !nap_before(end))
			die("cannot remove the cgroup %s: %m", name);
}

void cpuset_enter(int node)
{
	write_file(path_of("", "cgroup.subtree_control"), "+cpuset");
	cgroup_create(CPUSET);
	write_file(path_of(CPUSET, "cpuset.mems"), "%d", node);
	cgroup_enter(CPUSET);
}

void cpuset_leave(void)
{
	cgroup_remove(CPUSET);
}
