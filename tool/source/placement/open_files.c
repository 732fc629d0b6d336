// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the path of a file that samples know only by its inode: among its users'
 * descriptors or, if they have closed it, by a file handle.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "os/mounts.h"
#include "source/placement/samples.h"
#include "util/file.h"

#define MAX_SEARCHED_USERS 4
#define MAX_DESCRIPTORS 4096

/* The kind of handle that ext4 and XFS take. */
#define FILEID_INO32_GEN 1

struct search {
	struct placement *placement;
	struct memory_region *region;
	pid_t pid;
	size_t nr_seen;
};

/* On btrfs and overlayfs, stat() gives another device than the page's. */
static bool is_the_file(const struct memory_region *region, const char *path,
			struct statx *file)
{
	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC,
		      STATX_TYPE | STATX_INO | STATX_SIZE, file) &&
	       S_ISREG(file->stx_mode) && file->stx_ino == region->inode &&
	       (!file->stx_dev_major ||
		makedev(file->stx_dev_major, file->stx_dev_minor) ==
			region->device);
}

/* @link is a descriptor's in /proc. @root is that of its process. */
static bool try_link(struct search *search, const char *link, const char *root)
{
	struct memory_region *region = search->region;
	char target[PATH_MAX] = "", *within;
	struct statx file;

	if (readlink(link, target, sizeof(target) - 1) < 0 ||
	    target[0] != '/' || !is_the_file(region, link, &file))
		return false;
	region->name = placement_string(search->placement, target);
	region->size = number_value(file.stx_size);

	within = xformat("%s%s", root, target);
	if (is_the_file(region, target, &file))
		region->handle = region->name;
	else if (is_the_file(region, within, &file))
		region->handle = placement_string(search->placement, within);
	else if (root[0])
		region->handle = placement_string(search->placement, link);
	free(within);
	return true;
}

static bool try_descriptor(void *context, int fd)
{
	struct search *search = context;
	char *link = xformat("/proc/%d/fd/%d", search->pid, fd);
	char *root = xformat("/proc/%d/root", search->pid);
	bool found = try_link(search, link, root);

	free(root);
	free(link);
	return !found && ++search->nr_seen < MAX_DESCRIPTORS;
}

static int open_by_inode(const struct memory_region *region,
			 uint32_t generation)
{
	union {
		struct file_handle head;
		uint32_t words[sizeof(struct file_handle) / 4 + 2];
	} handle = { .words = { 8, FILEID_INO32_GEN, (uint32_t)region->inode,
				generation } };
	int place = open_file_system(region->device);
	int mount = openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int fd = mount < 0 ? -1 :
			     open_by_handle_at(mount, &handle.head,
					       O_PATH | O_CLOEXEC);

	if (place >= 0)
		close(place);
	if (mount >= 0)
		close(mount);
	return fd;
}

/* An inode that is not connected to the tree has no true path. */
static void try_file_handle(struct search *search, uint32_t generation)
{
	struct memory_region *region = search->region;
	int fd = open_by_inode(region, generation);
	char *link = xformat("/proc/self/fd/%d", fd);

	if (fd >= 0) {
		try_link(search, link, "");
		region->name = region->handle;
		close(fd);
	}
	free(link);
}

void open_file_identify(struct placement *placement,
			struct memory_region *region, uint32_t generation)
{
	struct search search = { placement, .region = region };
	char *mounts = NULL;

	for (size_t i = 0;
	     i < region->nr_users && i < MAX_SEARCHED_USERS && !region->name;
	     i++) {
		char *directory = xformat("/proc/%d/fd", region->users[i]);

		search.pid = region->users[i];
		if (try_descriptor(&search, STDIN_FILENO))
			proc_for_each_id(directory, try_descriptor, &search);
		free(directory);
	}
	if (region->name)
		mounts = file_read("/proc/%d/mountinfo", search.pid);
	else if (major(region->device))
		try_file_handle(&search, generation);
	region->evictable = !device_is_memory(mounts, region->device);
	free(mounts);
}
