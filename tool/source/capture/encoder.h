/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the model's structs into records, with each name before its first use. */
#ifndef MEMNODE_SOURCE_CAPTURE_ENCODER_H
#define MEMNODE_SOURCE_CAPTURE_ENCODER_H

#include "source/capture/schema.h"
#include "source/capture/wire.h"

/* All zeros is a new one. */
struct encoder {
	struct buffer records; /* of the chunk that is being made */
	uint64_t nr_chunks;
	struct hash_table written; /* the names */
	uint64_t nr_written[NR_RECORD_KINDS];
};

void encoder_put(struct encoder *encoder, enum record_kind kind,
		 const void *object);

/* Empties the records. */
void encoder_next_chunk(struct encoder *encoder);

void encoder_free(struct encoder *encoder);

#endif
