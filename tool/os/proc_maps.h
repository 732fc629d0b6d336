/* SPDX-License-Identifier: GPL-2.0 */
/* What a running process has mapped, from /proc. */
#ifndef MEMNODE_OS_PROC_MAPS_H
#define MEMNODE_OS_PROC_MAPS_H

#include <stdbool.h>

#include "resolve/symbols/mapping_event.h"

/* Report each followed mapping, dated @time. Returns 0 or -errno. */
int proc_maps_read(pid_t pid, enum followed followed, uint64_t time,
		   mapping_event_fn *report, void *context);

/* Takes a line of /proc/PID/maps. Returns where its "rwxp" is, or NULL. */
const char *proc_maps_parse(char *line, struct mapping_event *event);

/* Visit the numbered entries of a directory until @visit returns false. */
void proc_for_each_id(const char *directory,
		      bool (*visit)(void *context, pid_t id), void *context);

#endif
