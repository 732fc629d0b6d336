/* SPDX-License-Identifier: GPL-2.0 */
/* Which nodes hold some memory now. This needs the module, but no hold. */
#ifndef MEMNODE_SOURCE_WHERE_WHERE_H
#define MEMNODE_SOURCE_WHERE_WHERE_H

#include "model/residency.h"
#include "model/query.h"
#include "model/scope.h"
#include "util/error.h"

/* Whose memory: that of @scope, or else of the file @path, or else of @id. */
struct where_request {
	const struct scope *scope; /* processes, or a cgroup */
	bool descendants; /* of those processes too */
	bool has_address; /* only the mapping at @address, of one process */
	uint64_t address;
	const char *path;
	const struct file_filter *id;
};

/* Fills an empty @residency. Call residency_free() even if this fails. */
int where_find(const struct where_request *request,
	       const struct topology *topology, struct residency *residency,
	       struct error *error);

#endif
