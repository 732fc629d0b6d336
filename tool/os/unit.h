/* SPDX-License-Identifier: GPL-2.0 */
/* From a systemd unit's name to its cgroup. */
#ifndef MEMNODE_OS_UNIT_H
#define MEMNODE_OS_UNIT_H

#include "util/strings.h"

/*
 * Adds to @paths the cgroups of the unit @name, each as a path from @root. As
 * for systemctl, ".service" may be left out. The system's own unit is the only
 * one if it runs; otherwise each user's and each container's counts.
 */
void unit_find_cgroups(const char *root, const char *name,
		       struct strings *paths);

#endif
