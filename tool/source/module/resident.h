/* SPDX-License-Identifier: GPL-2.0 */
/* How much memory a scope has now, tracked or not. */
#ifndef MEMNODE_SOURCE_MODULE_RESIDENT_H
#define MEMNODE_SOURCE_MODULE_RESIDENT_H

#include "os/topology.h"
#include "model/value.h"
#include "model/scope.h"

/* An estimate in bytes. Null if the scope has ended, or does not tell. */
struct value resident_bytes(const struct scope *scope,
			    const struct topology *topology);

/* A new array of the processes that a scope of tasks has now. */
pid_t *resident_processes(const struct scope *scope, size_t *count);

#endif
