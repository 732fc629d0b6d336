/* SPDX-License-Identifier: GPL-2.0 */
/* Numbered fields, in the wire format of Protocol Buffers. */
#ifndef MEMNODE_SOURCE_CAPTURE_WIRE_H
#define MEMNODE_SOURCE_CAPTURE_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty one. */
struct buffer {
	uint8_t *bytes;
	size_t size, capacity;
};

/* Bytes that are yet to be read. */
struct span {
	const uint8_t *bytes;
	size_t size;
};

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_FIXED_64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED_32 = 5,
};

struct wire_field {
	uint64_t tag;
	enum wire_type type;
	uint64_t number; /* for WIRE_NUMBER */
	struct span bytes; /* for the others */
};

/* Adds @size bytes for the caller to fill, and returns their address. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

void wire_put_varint(struct buffer *buffer, uint64_t number);
void wire_put_number(struct buffer *buffer, uint32_t tag, uint64_t number);
void wire_put_bytes(struct buffer *buffer, uint32_t tag, const void *bytes,
		    size_t size);

/* Both move @span on, and return false if it is malformed or too short. */
bool wire_take_varint(struct span *span, uint64_t *number);
bool wire_take_field(struct span *span, struct wire_field *field);

#endif
