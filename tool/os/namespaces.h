/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the tool sees the machine as the module does. */
#ifndef MEMNODE_OS_NAMESPACES_H
#define MEMNODE_OS_NAMESPACES_H

#include <stdbool.h>

enum namespace_kind {
	NAMESPACE_USER,
	NAMESPACE_PID,
	NAMESPACE_CGROUP,
};

/* Also true if /proc cannot tell. */
bool in_initial_namespace(enum namespace_kind kind);

#endif
