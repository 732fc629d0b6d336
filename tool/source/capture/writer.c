// SPDX-License-Identifier: GPL-2.0
/* Turns snapshots into a capture's records, with each name before its first use. */
#include <stdlib.h>
#include <string.h>

#include "source/capture/format.h"
#include "source/capture/wire.h"
#include "source/capture/writer.h"
#include "util/alloc.h"

/* What does not compress grows a little. */
#define MAX_RECORD_BYTES (MAX_CHUNK_BYTES - MAX_CHUNK_BYTES / 256)

/* A tag takes at most two bytes. */
#define MAX_FIELDS_BYTES (NR_TAGS * (2 + (size_t)WIRE_MAX_DIGITS))

/* A string goes by its bytes, a struct entry by its id, the rest by address. */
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

static bool has_identity(const void *item, const void *key)
{
	const struct identity *a = item, *b = key;

	return a->kind == b->kind && a->size == b->size &&
	       !memcmp(a->bytes, b->bytes, a->size);
}

static struct identity identify(enum record_kind kind,
				const void *const *object)
{
	const struct entry *entry = *object;

	if (kind == RECORD_STRING)
		return (struct identity){ kind, *object,
					  strnlen(*object, MAX_STRING_BYTES) };
	if (record_has_entry(kind))
		return (struct identity){ kind, &entry->id, sizeof(entry->id) };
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

/* Returns false if the field is blank, and so left out. */
static inline bool number_of(struct encoder *encoder,
			     const struct field_desc *field, const void *object,
			     uint64_t *number)
{
	if (field->type == FT_NAME) {
		const void *name = *field_name(field, object);

		if (!name)
			return false;
		*number = refer(encoder, record_of_name(field->target), name);
	} else if (field->type == FT_WORD) {
		field_load(field, object, number);
		*number = refer(encoder, RECORD_STRING,
				field->word((uint32_t)*number));
	} else {
		return field_load(field, object, number);
	}
	return *number;
}

/* Writes the names that they refer to as well. Returns the size of @fields. */
static size_t pack_fields(struct encoder *encoder,
			  uint8_t fields[MAX_FIELDS_BYTES],
			  enum record_kind kind, const void *object)
{
	const struct schema schema = *record_formats[kind].schema;
	uint8_t *end = fields;
	uint64_t number;

	for_each_field(field, &schema) {
		if (field->tag && number_of(encoder, field, object, &number))
			end = wire_pack_number(end, field->tag, number);
	}
	return (size_t)(end - fields);
}

static void put_fields(struct encoder *encoder, struct buffer *fields,
		       enum record_kind kind, const void *object)
{
	uint8_t *room = buffer_extend(fields, MAX_FIELDS_BYTES);

	fields->size -= MAX_FIELDS_BYTES -
			pack_fields(encoder, room, kind, object);
}

static void encoder_put(struct encoder *encoder, enum record_kind kind,
			const void *object)
{
	uint8_t fields[MAX_FIELDS_BYTES];

	wire_put_bytes(&encoder->records, kind, fields,
		       pack_fields(encoder, fields, kind, object));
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
	put_fields(encoder, fields, RECORD_TYPE, &shallow);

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
		put_fields(encoder, &fields, identity->kind, object);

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

/* Whether more may become known of such a name after it was first written. */
static bool can_change(enum record_kind kind)
{
	return record_has_entry(kind) || kind == RECORD_REGION;
}

/* Returns the name's number, or 0 for none. */
static uint64_t refer(struct encoder *encoder, enum record_kind kind,
		      const void *object)
{
	struct written *written;

	if (!object ||
	    (record_has_entry(kind) && !((const struct entry *)object)->id))
		return 0;

	written = find_written(encoder, kind, object);
	if (!written->number ||
	    (can_change(kind) && written->chunk != encoder->nr_chunks))
		put_name(encoder, written, object);
	return written->number;
}

static void write_chunk(struct writer *writer, enum chunk_kind kind)
{
	chunk_write(writer->stream, kind, &writer->encoder.records);
	writer->encoder.records.size = 0;
	writer->encoder.nr_chunks++;
}

void writer_start(struct writer *writer, FILE *stream, const struct run *run)
{
	*writer = (struct writer){ .stream = stream };
	chunk_write_file_header(stream);
	encoder_put(&writer->encoder, RECORD_RUN, run);
	write_chunk(writer, CHUNK_RUN);
}

static void put_row(struct encoder *encoder, struct row row, uint64_t end)
{
	enum record_kind kind = row.access ? RECORD_ACCESS : RECORD_ROW;

	times_pack(&row.first_time, &row.last_time, end);
	encoder_put(encoder, row_is_local_move(&row) ? RECORD_LOCAL_MOVE : kind,
		    &row);
}

static void put_snapshot(struct encoder *encoder,
			 const struct snapshot *snapshot)
{
	encoder_put(encoder, RECORD_WINDOW, snapshot);
	for (size_t i = 0; i < snapshot->topology.nr_nodes; i++)
		encoder_put(encoder, RECORD_NODE, &snapshot->topology.nodes[i]);
	for (size_t i = 0; i < snapshot->nr_missed; i++)
		encoder_put(encoder, RECORD_MISSED, &snapshot->missed[i]);
	for (size_t i = 0; i < snapshot->coverage.nr_paths; i++)
		encoder_put(encoder, RECORD_PATH, &snapshot->coverage.paths[i]);

	for (size_t i = 0; i < snapshot->nr_rows; i++)
		put_row(encoder, snapshot->rows[i], snapshot->end);
}

static void put_bandwidth(struct encoder *encoder,
			  const struct bandwidth *bandwidth)
{
	encoder_put(encoder, RECORD_BANDWIDTH, bandwidth);
	for (size_t i = 0; i < bandwidth->nr_rows; i++) {
		const struct bandwidth_row *row = &bandwidth->rows[i];

		encoder_put(encoder, RECORD_METER,
			    &(struct meter){ *row, row->thread.comm });
	}
	for (size_t i = 0; i < bandwidth->warnings.count; i++)
		encoder_put(encoder, RECORD_CAVEAT,
			    &(struct caveat){ bandwidth->warnings.items[i] });
}

/* Only what has changed, as most memory just stays. Returns how many rows. */
static size_t put_levels(struct writer *writer, const struct snapshot *held)
{
	struct row_table now = {};
	size_t count = 0;

	for_each_row(row, held) {
		if (row->kind == MEMNODE_ROW_LIVE)
			row_table_add(&now, row);
	}
	for (size_t i = 0; i < writer->levels.count; i++) {
		struct row gone = *writer->levels.rows[i];

		gone.amount = (struct amount){};
		if (writer->levels.rows[i]->amount.count)
			row_table_add(&now, &gone);
	}
	for (size_t i = 0; i < now.count; i++) {
		const struct row *row = now.rows[i];
		struct amount before = row_table_amount(&writer->levels, row);

		if (!memcmp(&before, &row->amount, sizeof(before)))
			continue;
		encoder_put(&writer->encoder, RECORD_LEVEL, row);
		count++;
	}
	row_table_free(&writer->levels);
	writer->levels = now;
	return count;
}

int writer_add(struct writer *writer, const struct snapshot *interval,
	       const struct snapshot *held, const struct run_facts *facts,
	       struct error *error)
{
	size_t nr_rows = interval->nr_rows;

	put_snapshot(&writer->encoder, interval);
	if (facts->cgroup_removed)
		encoder_put(&writer->encoder, RECORD_SCOPE, facts);
	if (facts->bandwidth)
		put_bandwidth(&writer->encoder, facts->bandwidth);
	if (interval->placement &&
	    !placement_encode(&writer->placements, interval->placement,
			      &writer->encoder.records))
		return error_set(
			error,
			"an interval is beyond a capture's limit of %s; narrow the scope with -p or -G",
			writer->placements.excess);
	nr_rows += put_levels(writer, held);
	if (nr_rows > MAX_CAPTURE_ROWS ||
	    writer->encoder.records.size > MAX_RECORD_BYTES)
		return error_set(
			error,
			"an interval has more than a capture's %u rows or %u MiB; use a shorter --interval, or --by with fewer keys",
			MAX_CAPTURE_ROWS, MAX_CHUNK_BYTES >> 20);

	write_chunk(writer, CHUNK_INTERVAL);
	writer->nr_intervals++;
	return 0;
}

static bool keep_or_free(void *item, const void *names)
{
	const struct identity *identity = item;

	if (!record_has_entry(identity->kind) ||
	    names_have(names, identity->kind - RECORD_STRING,
		       *(const uint64_t *)identity->bytes))
		return true;
	free(item);
	return false;
}

void writer_forget(struct writer *writer, const struct names *names)
{
	hash_filter(&writer->encoder.written, keep_or_free, names);
}

void writer_finish(struct writer *writer)
{
	write_chunk(writer, CHUNK_END);
}

void writer_free(struct writer *writer)
{
	buffer_free(&writer->encoder.records);
	hash_free(&writer->encoder.written, free);
	placement_coder_free(&writer->placements);
	row_table_free(&writer->levels);
}
