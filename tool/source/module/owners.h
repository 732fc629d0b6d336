/* SPDX-License-Identifier: GPL-2.0 */
/* A scope applied after the fact, to memory that is older than the run. */
#ifndef MEMNODE_SOURCE_MODULE_OWNERS_H
#define MEMNODE_SOURCE_MODULE_OWNERS_H

#include "model/snapshot.h"
#include "model/scope.h"

/* Drops the rows that no present member of @scope allocated, or maps. */
void owners_filter(const struct scope *scope, struct snapshot *snapshot);

#endif
