// SPDX-License-Identifier: GPL-2.0
/* Writes and reads the numbered fields of a capture, and the chunks around them. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "source/capture/format.h"
#include "source/capture/wire.h"
#include "util/alloc.h"

void wire_put_varint(struct buffer *buffer, uint64_t number)
{
	const uint8_t *end = wire_pack_varint(
		buffer_extend(buffer, WIRE_MAX_DIGITS), number);

	buffer->size = end - buffer->bytes;
}

void wire_put_number(struct buffer *buffer, uint32_t tag, uint64_t number)
{
	const uint8_t *end = wire_pack_number(
		buffer_extend(buffer, 2 * (size_t)WIRE_MAX_DIGITS), tag,
		number);

	buffer->size = end - buffer->bytes;
}

void wire_put_bytes(struct buffer *buffer, uint32_t tag, const void *bytes,
		    size_t size)
{
	wire_put_varint(buffer, tag << WIRE_TYPE_BITS | WIRE_BYTES);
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
	for (unsigned int shift = 0; shift < 64; shift += WIRE_DIGIT_BITS) {
		if (!take_bytes(span, 1, &digit))
			break;
		*number |= (uint64_t)(*digit.bytes % WIRE_MORE_DIGITS) << shift;
		if (*digit.bytes < WIRE_MORE_DIGITS)
			return true;
	}
	return false;
}

bool wire_take_field(struct span *span, struct wire_field *field)
{
	uint64_t key, size;

	if (!wire_take_varint(span, &key))
		return false;
	*field = (struct wire_field){ .tag = key >> WIRE_TYPE_BITS,
				      .type = key % BIT(WIRE_TYPE_BITS) };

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

/* The line ends and the high bit show up a transfer in text mode. */
#define MAGIC "\x89memnode\r\n\x1a\n"
#define MAGIC_WORD "memnode"
#define READ_BYTES (1U << 16)

/* The most that deflate can shrink anything by. */
#define MAX_RATIO 1032

/* All numbers in these two are little-endian. */
struct file_header {
	char magic[sizeof(MAGIC) - 1];
	uint32_t version;
};

struct chunk_header {
	uint32_t kind;
	uint32_t stored_size, size;
	uint32_t stored_crc;
	uint32_t crc; /* of the members above */
};

void chunk_write_file_header(FILE *stream)
{
	struct file_header header = { .version = htole32(CAPTURE_VERSION) };

	memcpy(header.magic, MAGIC, sizeof(header.magic));
	fwrite(&header, sizeof(header), 1, stream);
}

static uint32_t checksum(const void *bytes, size_t size)
{
	return htole32((uint32_t)crc32_z(0, bytes, size));
}

static uint32_t header_checksum(const struct chunk_header *header)
{
	return checksum(header, offsetof(struct chunk_header, crc));
}

void chunk_write(FILE *stream, enum chunk_kind kind,
		 const struct buffer *records)
{
	uLongf size = compressBound(records->size);
	uint8_t *stored = xzalloc(size, 1);
	struct chunk_header header;

	/* The machine is being measured, so its time counts for more than bytes. */
	if (compress2(stored, &size, records->bytes, records->size,
		      Z_BEST_SPEED) != Z_OK)
		out_of_memory();

	header = (struct chunk_header){
		.kind = htole32(kind),
		.stored_size = htole32((uint32_t)size),
		.size = htole32((uint32_t)records->size),
		.stored_crc = checksum(stored, size),
	};
	header.crc = header_checksum(&header);
	fwrite(&header, sizeof(header), 1, stream);
	fwrite(stored, 1, size, stream);
	free(stored);
}

static const char *identify(const char *start, size_t size)
{
	static const struct {
		const char *start, *verdict;
	} others[] = {
		{ "PERFILE2",
		  "a perf.data file, not a capture; read it with 'perf report'" },
		{ "2ELIFREP",
		  "a perf.data file, not a capture; read it with 'perf report'" },
		{ "{\"schema\"",
		  "a JSON report, not a capture; 'memnodectl record' makes those" },
		{ "\x1f\x8b", "compressed with gzip; unpack it first" },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first" },
		{ "\xfd\x37zXZ", "compressed with xz; unpack it first" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		size_t length = strlen(others[i].start);

		if (size >= length && !memcmp(start, others[i].start, length))
			return others[i].verdict;
	}
	if (size > strlen(MAGIC_WORD) && (start[0] & 0x80) &&
	    memmem(start, size, MAGIC_WORD, strlen(MAGIC_WORD)))
		return "a capture that was altered as if it were text; copy it again in binary mode";
	return "not a capture; 'memnodectl record' makes those";
}

bool chunk_is_capture(FILE *stream)
{
	char magic[sizeof(MAGIC) - 1];

	return fread(magic, sizeof(magic), 1, stream) == 1 &&
	       !memcmp(magic, MAGIC, sizeof(magic));
}

int chunk_read_file_header(FILE *stream, const char *name, struct error *error)
{
	struct file_header header;
	size_t size = fread(&header, 1, sizeof(header), stream);

	if (ferror(stream))
		return error_system(error, errno, "cannot read %s", name);
	if (!size)
		return error_set(error, "%s is empty; record it again", name);
	if (memcmp(&header, MAGIC, MIN(size, sizeof(header.magic))) != 0)
		return error_set(error, "%s is %s", name,
				 identify((const char *)&header, size));
	if (size < sizeof(header))
		return error_set(
			error,
			"%s was cut short within its header; copy or record it again",
			name);
	if (le32toh(header.version) != CAPTURE_VERSION)
		return error_set(
			error,
			"%s is a capture of version %u, and this memnodectl reads version %u; use a newer one",
			name, le32toh(header.version), CAPTURE_VERSION);
	return 0;
}

/* A crash can leave zeros where the last blocks were yet to be written. */
static enum chunk_status judge_mismatch(FILE *stream, const void *bytes,
					size_t size)
{
	int byte = size ? ((const uint8_t *)bytes)[size - 1] : 1;

	while (!byte)
		byte = getc(stream);
	return byte == EOF ? CHUNK_CUT_SHORT : CHUNK_DAMAGED;
}

/* In pieces, so that memory follows the file's size and not what it claims. */
static enum chunk_status read_stored(FILE *stream, struct buffer *stored,
				     size_t size)
{
	while (stored->size < size) {
		size_t piece = MIN(size - stored->size, READ_BYTES);

		if (!fread(buffer_extend(stored, piece), piece, 1, stream))
			return CHUNK_CUT_SHORT;
	}
	return CHUNK_WHOLE;
}

static enum chunk_status unpack(const struct buffer *stored,
				struct buffer *records, size_t size)
{
	uLongf unpacked = size;

	records->size = 0;
	if (size > stored->size * MAX_RATIO ||
	    uncompress(buffer_extend(records, size), &unpacked, stored->bytes,
		       stored->size) != Z_OK ||
	    unpacked != size)
		return CHUNK_DAMAGED;
	return CHUNK_WHOLE;
}

static enum chunk_status read_chunk(FILE *stream, uint32_t *kind,
				    struct buffer *stored,
				    struct buffer *records)
{
	struct chunk_header header;

	if (!fread(&header, sizeof(header), 1, stream))
		return CHUNK_CUT_SHORT;
	if (header.crc != header_checksum(&header))
		return judge_mismatch(stream, &header, sizeof(header));
	if (le32toh(header.stored_size) > MAX_CHUNK_BYTES ||
	    le32toh(header.size) > MAX_CHUNK_BYTES)
		return CHUNK_TOO_LARGE;

	*kind = le32toh(header.kind);
	if (read_stored(stream, stored, le32toh(header.stored_size)))
		return CHUNK_CUT_SHORT;
	if (header.stored_crc != checksum(stored->bytes, stored->size))
		return judge_mismatch(stream, stored->bytes, stored->size);
	return unpack(stored, records, le32toh(header.size));
}

enum chunk_status chunk_read(FILE *stream, uint32_t *kind,
			     struct buffer *records)
{
	struct buffer stored = {};
	enum chunk_status status = read_chunk(stream, kind, &stored, records);

	buffer_free(&stored);
	return ferror(stream) ? CHUNK_UNREADABLE : status;
}
