// SPDX-License-Identifier: GPL-2.0
/* Finds a mount of a device number, in any process's mount namespace. */
#include "os/mounts.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "os/proc.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/text.h"

/* The sizes of hugetlb pages on any architecture: 16 KiB to 16 GiB. */
#define LEAST_HUGE_SHIFT 14U
#define MOST_HUGE_SHIFT 34U

struct search {
	dev_t device;
	int fd;
};

static int open_memfd_on(dev_t device, unsigned int flags)
{
	int fd = memfd_create("memnodectl", MFD_CLOEXEC | flags);
	struct stat file;

	if (fd < 0 || (!fstat(fd, &file) && file.st_dev == device))
		return fd;
	close(fd);
	return -1;
}

/* The kernel has one mount for base pages, and one for each huge page size. */
static int open_internal_mount(dev_t device)
{
	int fd = open_memfd_on(device, 0);

	for (unsigned int shift = LEAST_HUGE_SHIFT;
	     fd < 0 && shift <= MOST_HUGE_SHIFT; shift++)
		fd = open_memfd_on(device,
				   MFD_HUGETLB | shift << MFD_HUGE_SHIFT);
	return fd;
}

/* Every backslash in mountinfo begins three octal digits. */
static void unescape(char *path)
{
	for (; (path = strchr(path, '\\')) && strnlen(path, 4) == 4; path++) {
		const char digits[] = { path[1], path[2], path[3], '\0' };

		*path = (char)strtol(digits, NULL, 8);
		memmove(path + 1, path + 4, strlen(path + 4) + 1);
	}
}

/* Another mount may cover the one that is wanted. */
static int open_mount_point(pid_t pid, char *point, uint64_t mount_id)
{
	struct statx file;
	char *path;
	int fd;

	unescape(point);
	path = xformat("/proc/%d/root%s", pid, point);
	fd = open(path, O_PATH | O_CLOEXEC);
	free(path);
	if (fd < 0 || (!statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
			      STATX_MNT_ID, &file) &&
		       file.stx_mnt_id == mount_id))
		return fd;
	close(fd);
	return -1;
}

/* A line begins: ID PARENT MAJOR:MINOR ROOT POINT */
static int open_if_on(const char *device, pid_t pid, char *line)
{
	char *fields[5];
	uint64_t id;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	if (!line || strcmp(fields[2], device) != 0 ||
	    !parse_number(fields[0], UINT64_MAX, &id))
		return -1;
	return open_mount_point(pid, fields[4], id);
}

static bool search_mounts_of(void *context, pid_t pid)
{
	struct search *search = context;
	char *device = xformat("%u:%u", major(search->device),
			       minor(search->device));
	char *mounts = file_read("/proc/%d/mountinfo", pid);

	for (char *rest = mounts; rest && search->fd < 0;)
		search->fd = open_if_on(device, pid, strsep(&rest, "\n"));
	free(mounts);
	free(device);
	return search->fd < 0;
}

int open_file_system(dev_t device)
{
	struct search search = { device, open_internal_mount(device) };

	if (search.fd < 0 && search_mounts_of(&search, getpid()))
		proc_for_each_id("/proc", search_mounts_of, &search);
	return search.fd;
}

/* The kernel's own mounts for shared memory are in no process's list. */
bool device_is_memory(const char *mountinfo, dev_t device)
{
	char *number = xformat(" 0:%u ", minor(device));
	const char *line = mountinfo ? strstr(mountinfo, number) : NULL;
	const char *type = line ? strstr(line, " - ") : NULL;

	free(number);
	if (major(device))
		return false;
	return !type || starts_with(type, " - tmpfs ") ||
	       starts_with(type, " - hugetlbfs ") ||
	       starts_with(type, " - ramfs ");
}
