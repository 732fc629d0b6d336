// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "os/namespaces.h"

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
