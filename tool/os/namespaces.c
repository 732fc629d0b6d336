// SPDX-License-Identifier: GPL-2.0
/*
 * The module reports ids and times of the initial namespaces. Tells whether the
 * tool is in those, and undoes a time namespace's offset.
 */
#include "os/namespaces.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/clock.h"
#include "util/file.h"

bool in_initial_namespace(enum namespace_kind kind)
{
	/* The kernel gives the initial namespaces fixed inode numbers. */
	static const struct {
		const char *path;
		ino_t inode;
	} initial[] = {
		[NAMESPACE_USER] = { "/proc/self/ns/user", 0xeffffffd },
		[NAMESPACE_PID] = { "/proc/self/ns/pid", 0xeffffffc },
		[NAMESPACE_CGROUP] = { "/proc/self/ns/cgroup", 0xeffffffb },
	};
	struct stat file;

	return stat(initial[kind].path, &file) ||
	       file.st_ino == initial[kind].inode;
}

/* A time namespace shifts our clock, but not the stamps on events. */
static int64_t read_namespace_offset(void)
{
	static const char clock[] = "monotonic";
	char *text = file_read("/proc/self/timens_offsets");
	char *next = text ? strstr(text, clock) : NULL;
	int64_t offset = 0;

	if (next) {
		offset = strtoll(next + strlen(clock), &next, 10) *
			 NSEC_PER_SEC;
		offset += strtoll(next, NULL, 10);
	}
	free(text);
	return offset;
}

uint64_t kernel_clock_now(void)
{
	static bool offset_known;
	static int64_t offset;

	if (!offset_known) {
		offset = read_namespace_offset();
		offset_known = true;
	}
	return monotonic_now() - offset;
}

int64_t kernel_clock_age(const struct timespec *when)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (now.tv_sec - when->tv_sec) * NSEC_PER_SEC + now.tv_nsec -
	       when->tv_nsec;
}
