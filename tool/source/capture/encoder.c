// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "source/capture/encoder.h"
#include "source/capture/limits.h"
#include "util/alloc.h"

/* A string goes by its bytes, a struct record by its id, the rest by address. */
struct identity {
	enum record_kind kind;
	const void *bytes;
	size_t size;
};

/* The identity's bytes follow this. */
struct written {
	struct identity identity;
	uint64_t number; /* 0 until it has been written */
	uint64_t digest; /* of its fields */
	uint64_t chunk; /* in which those were last compared */
};

static uint64_t hash_bytes(const void *bytes, size_t size)
{
	uint64_t hash = size;

	for (size_t i = 0; i < size; i++)
		hash = hash_mix(hash, ((const uint8_t *)bytes)[i]);
	return hash;
}

static bool has_identity(const void *item, const void *key)
{
	const struct identity *a = item, *b = key;

	return a->kind == b->kind && a->size == b->size &&
	       !memcmp(a->bytes, b->bytes, a->size);
}

static struct identity identify(enum record_kind kind,
				const void *const *object)
{
	const struct record *record = *object;

	if (kind == RECORD_STRING)
		return (struct identity){ kind, *object,
					  strnlen(*object, MAX_STRING_BYTES) };
	if (schemas[kind].has_id)
		return (struct identity){ kind, &record->id,
					  sizeof(record->id) };
	return (struct identity){ kind, object, sizeof(*object) };
}

static struct written *find_written(struct encoder *encoder,
				    enum record_kind kind, const void *object)
{
	struct identity key = identify(kind, &object);
	uint64_t hash = hash_mix(hash_bytes(key.bytes, key.size), kind);
	struct written *written = hash_find(&encoder->written, hash,
					    has_identity, &key);

	if (!written) {
		written = xzalloc(1, sizeof(*written) + key.size);
		key.bytes = memcpy(written + 1, key.bytes, key.size);
		written->identity = key;
		hash_add(&encoder->written, hash, written);
	}
	return written;
}

static uint64_t refer(struct encoder *encoder, enum record_kind kind,
		      const void *object);

/* Returns whether the field is present. */
static bool number_of(struct encoder *encoder, const struct slot *slot,
		      const void *object, uint64_t *number)
{
	const void *member = (const char *)object + slot->offset;
	const struct value *value = member;
	const int *node = member;

	switch (slot->kind) {
	case SLOT_UNUSED:
		return false;
	case SLOT_NODE:
		*number = (uint64_t)*node;
		return *node != NO_NODE;
	case SLOT_VALUE:
		*number = value->number;
		return value->type != VALUE_NULL;
	case SLOT_INTEGER:
		*number = slot_load(slot, object);
		break;
	case SLOT_TERM:
		*number = refer(encoder, RECORD_STRING,
				slot->terms->word(slot_load(slot, object)));
		break;
	case SLOT_NAME:
		*number = refer(encoder, slot->target,
				*(const void *const *)member);
		break;
	}
	return *number;
}

static void put_slots(struct encoder *encoder, struct buffer *fields,
		      enum record_kind kind, const void *object)
{
	const struct schema *schema = &schemas[kind];
	uint64_t number = 0;

	for (uint32_t tag = 0; tag < schema->nr_slots; tag++) {
		if (number_of(encoder, &schema->slots[tag], object, &number))
			wire_put_number(fields, tag, number);
	}
}

static void put_list(struct encoder *encoder, struct buffer *fields,
		     const char *const *list)
{
	for (size_t i = 0; list[i] && i < MAX_LIST_ITEMS; i++)
		wire_put_varint(fields, refer(encoder, RECORD_STRING, list[i]));
}

/* Its members come just before it, and so the types that it holds before those. */
static void put_type(struct encoder *encoder, struct buffer *fields,
		     const struct type *type)
{
	struct type shallow = *type;

	/* Pointers lead to most of a program, and no view follows them. */
	if (type->kind == TYPE_POINTER)
		shallow.target = NULL;
	put_slots(encoder, fields, RECORD_TYPE, &shallow);

	for (size_t i = 0; i < type->nr_members; i++)
		refer(encoder, RECORD_TYPE, type->members[i].type);
	for (size_t i = 0; i < type->nr_members; i++)
		encoder_put(encoder, RECORD_MEMBER, &type->members[i]);
}

static void put_name(struct encoder *encoder, struct written *written,
		     const void *object)
{
	const struct identity *identity = &written->identity;
	struct buffer fields = {};
	uint64_t digest;

	if (identity->kind == RECORD_STRING)
		memcpy(buffer_extend(&fields, identity->size), object,
		       identity->size);
	else if (identity->kind == RECORD_LIST)
		put_list(encoder, &fields, object);
	else if (identity->kind == RECORD_TYPE)
		put_type(encoder, &fields, object);
	else
		put_slots(encoder, &fields, identity->kind, object);

	digest = hash_bytes(fields.bytes, fields.size);
	if (!written->number || digest != written->digest) {
		if (written->number)
			wire_put_number(&fields, TAG_CORRECTS, written->number);
		else
			written->number = ++encoder->nr_written[identity->kind];
		wire_put_bytes(&encoder->records, identity->kind, fields.bytes,
			       fields.size);
	}
	written->digest = digest;
	written->chunk = encoder->nr_chunks;
	buffer_free(&fields);
}

/* Returns the name's number, or 0 for none. */
static uint64_t refer(struct encoder *encoder, enum record_kind kind,
		      const void *object)
{
	const struct schema *schema = &schemas[kind];
	struct written *written;

	if (!object || (schema->has_id && !((const struct record *)object)->id))
		return 0;

	written = find_written(encoder, kind, object);
	if (!written->number ||
	    (schema->can_change && written->chunk != encoder->nr_chunks))
		put_name(encoder, written, object);
	return written->number;
}

void encoder_put(struct encoder *encoder, enum record_kind kind,
		 const void *object)
{
	struct buffer fields = {};

	put_slots(encoder, &fields, kind, object);
	wire_put_bytes(&encoder->records, kind, fields.bytes, fields.size);
	buffer_free(&fields);
}

void encoder_next_chunk(struct encoder *encoder)
{
	encoder->records.size = 0;
	encoder->nr_chunks++;
}

void encoder_free(struct encoder *encoder)
{
	buffer_free(&encoder->records);
	hash_free(&encoder->written, free);
}
