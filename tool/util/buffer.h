/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes that grow at their end. */
#ifndef MEMNODE_UTIL_BUFFER_H
#define MEMNODE_UTIL_BUFFER_H

#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty one. */
struct buffer {
	uint8_t *bytes;
	size_t size, capacity;
};

/* For buffer_extend(): makes room for @buffer->size bytes. */
void buffer_grow(struct buffer *buffer);

/* Adds @size bytes for the caller to fill, and returns their address. */
static inline uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
	buffer->size += size;
	if (buffer->size >= buffer->capacity)
		buffer_grow(buffer);
	return buffer->bytes + buffer->size - size;
}

void buffer_free(struct buffer *buffer);

#endif
