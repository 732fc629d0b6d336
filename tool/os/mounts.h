/* SPDX-License-Identifier: GPL-2.0 */
/* From a device number to its file system. */
#ifndef MEMNODE_OS_MOUNTS_H
#define MEMNODE_OS_MOUNTS_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Returns a descriptor of some file on it, or -1. It may be mounted in any
 * process's namespace, or be one of the kernel's own for shared memory.
 */
int open_file_system(dev_t device);

/*
 * Whether its files are only in memory, as those of tmpfs are. @mountinfo is the
 * text of /proc/PID/mountinfo, or NULL.
 */
bool device_is_memory(const char *mountinfo, dev_t device);

#endif
