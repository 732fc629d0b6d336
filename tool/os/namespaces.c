// SPDX-License-Identifier: GPL-2.0
/*
 * The module reports ids and times of the initial namespaces. Tells whether the
 * tool is in those, and undoes a time namespace's offset.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/namespaces.h"
#include "util/macros.h"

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
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	int64_t offset = 0;
	char line[128], *rest;

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, clock, strlen(clock)))
			continue;
		offset = strtoll(line + strlen(clock), &rest, 10) *
			 NSEC_PER_SEC;
		offset += strtoll(rest, NULL, 10);
	}
	fclose(file);
	return offset;
}

uint64_t kernel_clock_now(void)
{
	static bool offset_known;
	static int64_t offset;
	struct timespec now;

	if (!offset_known) {
		offset = read_namespace_offset();
		offset_known = true;
	}
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec - offset;
}

int64_t kernel_clock_age(const struct timespec *when)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (now.tv_sec - when->tv_sec) * NSEC_PER_SEC + now.tv_nsec -
	       when->tv_nsec;
}
