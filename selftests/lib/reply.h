/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The attributes of one message or nest. Parsing fails the test on a wrong
 * type or on anything like a kernel address, so every test checks for both.
 */
#ifndef SELFTESTS_REPLY_H
#define SELFTESTS_REPLY_H

#include <libmnl/libmnl.h>
#include <stdint.h>

#include "uapi/memnode.h"

/* Stands for a number that the module did not send. */
#define ABSENT (-1)

struct reply {
	const void *payload;
	size_t size;
	const struct nlattr *last[MEMNODE_A_MAX + 1];
};

typedef void reply_fn(const struct reply *reply, void *data);

void reply_parse(struct reply *reply, const void *payload, size_t size);
void reply_each_nest(const struct reply *reply, enum memnode_attr type,
		     reply_fn *handle, void *data);

/* Attributes that the protocol promises. */
uint64_t reply_number(const struct reply *reply, enum memnode_attr type);
const char *reply_string(const struct reply *reply, enum memnode_attr type);

/* Optional ones: ABSENT or NULL. The caller owns the copy. */
int64_t reply_optional(const struct reply *reply, enum memnode_attr type);
char *reply_copy(const struct reply *reply, enum memnode_attr type);

#endif
