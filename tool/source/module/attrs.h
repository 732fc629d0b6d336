/* SPDX-License-Identifier: GPL-2.0 */
/* Netlink attributes, with their lengths checked before any is read. */
#ifndef MEMNODE_SOURCE_MODULE_ATTRS_H
#define MEMNODE_SOURCE_MODULE_ATTRS_H

#include <libmnl/libmnl.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_ATTR_TYPES 128

/* Types beyond @count, and those left at MNL_TYPE_UNSPEC, are ignored. */
struct attr_policy {
	const enum mnl_attr_data_type *types;
	size_t count;
};

struct attrs {
	const struct attr_policy *policy;
	const char *payload;
	size_t size;
	const struct nlattr *last[MAX_ATTR_TYPES]; /* by type */
};

bool attrs_parse(struct attrs *attrs, const struct attr_policy *policy,
		 const void *payload, size_t size);

/* Calls @handle for each nest of @type, for as long as all goes well. */
bool attrs_each_nest(const struct attrs *attrs, uint16_t type,
		     bool (*handle)(const struct attrs *nest, void *data),
		     void *data);

static inline bool attrs_has(const struct attrs *attrs, uint16_t type)
{
	return attrs->last[type];
}

/* An absent attribute reads as 0 or NULL. */
uint64_t attrs_number(const struct attrs *attrs, uint16_t type);
const char *attrs_string(const struct attrs *attrs, uint16_t type);

#endif
