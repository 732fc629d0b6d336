/* SPDX-License-Identifier: GPL-2.0 */
/* From a device number to its file system. */
#ifndef MEMNODE_OS_MOUNTS_H
#define MEMNODE_OS_MOUNTS_H

#include <sys/types.h>

/*
 * Returns a descriptor of some file on it, or -1. It may be mounted in any
 * process's namespace, or be one of the kernel's own for shared memory.
 */
int open_file_system(dev_t device);

#endif
