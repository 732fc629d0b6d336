// SPDX-License-Identifier: GPL-2.0
/* Grows a buffer of bytes by doubling. */
#include "util/buffer.h"

#include <sys/param.h>

#include "util/alloc.h"

#define FIRST_CAPACITY 256

void buffer_grow(struct buffer *buffer)
{
	buffer->capacity = MAX(MAX(buffer->size + 1, FIRST_CAPACITY),
			       2 * buffer->capacity);
	buffer->bytes = must_exist(realloc(buffer->bytes, buffer->capacity));
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){};
}
