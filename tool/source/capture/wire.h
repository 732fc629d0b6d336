/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A capture as bytes: a header, then compressed chunks with checksums. A chunk
 * holds numbered fields, in the wire format of Protocol Buffers.
 */
#ifndef MEMNODE_SOURCE_CAPTURE_WIRE_H
#define MEMNODE_SOURCE_CAPTURE_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "util/buffer.h"
#include "util/error.h"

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

#define WIRE_TYPE_BITS 3
#define WIRE_DIGIT_BITS 7
#define WIRE_MORE_DIGITS BIT(WIRE_DIGIT_BITS)
#define WIRE_MAX_DIGITS 10 /* of 64 bits */

/* Both write at @to, at most WIRE_MAX_DIGITS for each number, and return the end. */
static inline uint8_t *wire_pack_varint(uint8_t *to, uint64_t number)
{
	for (; number >= WIRE_MORE_DIGITS; number >>= WIRE_DIGIT_BITS)
		*to++ = (uint8_t)(number | WIRE_MORE_DIGITS);
	*to++ = (uint8_t)number;
	return to;
}

static inline uint8_t *wire_pack_number(uint8_t *to, uint32_t tag,
					uint64_t number)
{
	to = wire_pack_varint(to, tag << WIRE_TYPE_BITS | WIRE_NUMBER);
	return wire_pack_varint(to, number);
}

void wire_put_varint(struct buffer *buffer, uint64_t number);
void wire_put_number(struct buffer *buffer, uint32_t tag, uint64_t number);
void wire_put_bytes(struct buffer *buffer, uint32_t tag, const void *bytes,
		    size_t size);

/* Both move @span on, and return false if it is malformed or too short. */
bool wire_take_varint(struct span *span, uint64_t *number);
bool wire_take_field(struct span *span, struct wire_field *field);

/* It changes only if an older reader would get a newer capture wrong. */
#define CAPTURE_VERSION 1

enum chunk_kind {
	CHUNK_RUN = 1,
	CHUNK_INTERVAL = 2,
	CHUNK_END = 3,
};

enum chunk_status {
	CHUNK_WHOLE,
	CHUNK_CUT_SHORT,
	CHUNK_DAMAGED,
	CHUNK_TOO_LARGE,
	CHUNK_UNREADABLE, /* with errno set */
};

/* A failure of these two is left in @stream. */
void chunk_write_file_header(FILE *stream);
void chunk_write(FILE *stream, enum chunk_kind kind,
		 const struct buffer *records);

/* Whether @stream begins as a capture of any version does. */
bool chunk_is_capture(FILE *stream);

/* Says what else the file is, if it is no capture that this release reads. */
int chunk_read_file_header(FILE *stream, const char *name, struct error *error);

/* Replaces the contents of @records. *@kind may be one of a later release. */
enum chunk_status chunk_read(FILE *stream, uint32_t *kind,
			     struct buffer *records);

#endif
