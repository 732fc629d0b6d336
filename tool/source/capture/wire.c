// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/capture/wire.h"
#include "util/alloc.h"

#define FIRST_CAPACITY 256
#define TYPE_BITS 3
#define DIGIT_BITS 7
#define MORE_DIGITS BIT(DIGIT_BITS)

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
	buffer->size += size;
	if (buffer->size > buffer->capacity || !buffer->bytes) {
		buffer->capacity = MAX(MAX(buffer->size, FIRST_CAPACITY),
				       2 * buffer->capacity);
		buffer->bytes =
			must_exist(realloc(buffer->bytes, buffer->capacity));
	}
	return buffer->bytes + buffer->size - size;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){};
}

void wire_put_varint(struct buffer *buffer, uint64_t number)
{
	for (; number >= MORE_DIGITS; number >>= DIGIT_BITS)
		*buffer_extend(buffer, 1) = (uint8_t)(number | MORE_DIGITS);
	*buffer_extend(buffer, 1) = (uint8_t)number;
}

void wire_put_number(struct buffer *buffer, uint32_t tag, uint64_t number)
{
	wire_put_varint(buffer, tag << TYPE_BITS | WIRE_NUMBER);
	wire_put_varint(buffer, number);
}

void wire_put_bytes(struct buffer *buffer, uint32_t tag, const void *bytes,
		    size_t size)
{
	wire_put_varint(buffer, tag << TYPE_BITS | WIRE_BYTES);
	wire_put_varint(buffer, size);
	if (size)
		memcpy(buffer_extend(buffer, size), bytes, size);
}

static bool take_bytes(struct span *span, uint64_t size, struct span *taken)
{
	if (size > span->size)
		return false;
	*taken = (struct span){ span->bytes, size };
	*span = (struct span){ span->bytes + size, span->size - size };
	return true;
}

bool wire_take_varint(struct span *span, uint64_t *number)
{
	struct span digit;

	*number = 0;
	for (unsigned int shift = 0; shift < 64; shift += DIGIT_BITS) {
		if (!take_bytes(span, 1, &digit))
			break;
		*number |= (uint64_t)(*digit.bytes % MORE_DIGITS) << shift;
		if (*digit.bytes < MORE_DIGITS)
			return true;
	}
	return false;
}

bool wire_take_field(struct span *span, struct wire_field *field)
{
	uint64_t key, size;

	if (!wire_take_varint(span, &key))
		return false;
	*field = (struct wire_field){ .tag = key >> TYPE_BITS,
				      .type = key % BIT(TYPE_BITS) };

	switch (field->type) {
	case WIRE_NUMBER:
		return wire_take_varint(span, &field->number);
	case WIRE_BYTES:
		return wire_take_varint(span, &size) &&
		       take_bytes(span, size, &field->bytes);
	case WIRE_FIXED_64:
		return take_bytes(span, sizeof(uint64_t), &field->bytes);
	case WIRE_FIXED_32:
		return take_bytes(span, sizeof(uint32_t), &field->bytes);
	}
	return false;
}
