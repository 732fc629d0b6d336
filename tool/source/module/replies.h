/* SPDX-License-Identifier: GPL-2.0 */
/* The replies to one request, kept as they came, to be decoded later. */
#ifndef MEMNODE_SOURCE_MODULE_REPLIES_H
#define MEMNODE_SOURCE_MODULE_REPLIES_H

#include "source/module/decode.h"
#include "util/buffer.h"
#include "util/error.h"

#define MALFORMED_REPLY "the module sent a malformed reply; " UPGRADE_MODULE

/* All zeros is none. */
struct replies {
	enum memnode_cmd command;
	struct buffer bytes; /* of each, a 32-bit size and its attributes */
};

/* A handler for struct exchange; @data is a struct replies. */
bool replies_add(const void *attributes, size_t size, void *data);

/* Gives each to @handle. Returns false as soon as that does. */
bool replies_each(const struct replies *replies,
		  bool (*handle)(const void *attributes, size_t size,
				 void *data),
		  void *data);

int replies_decode(const struct replies *replies, struct decoder *decoder,
		   struct error *error);

/* A reply's first attribute of @type, which has 64 bits; or 0. */
uint64_t reply_number(const void *attributes, size_t size, uint16_t type);

/* The greatest of those over all replies. */
uint64_t replies_greatest(const struct replies *replies, uint16_t type);

/* Takes out the replies for which @keep returns false. */
void replies_filter(struct replies *replies,
		    bool (*keep)(const void *attributes, size_t size,
				 void *data),
		    void *data);

#endif
