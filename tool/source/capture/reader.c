// SPDX-License-Identifier: GPL-2.0
/* Turns a capture's records back into names and snapshots, checking each one. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/capture/format.h"
#include "source/capture/reader.h"
#include "source/capture/wire.h"
#include "util/alloc.h"

/* For a name's place in the tables and the heap. */
#define NAME_OVERHEAD 64
/* A byte that is not UTF-8 is spelt with this many. */
#define ESCAPE_BYTES 4

/* Views walk a type by recursion, so these bound their time and stack. */
struct measured_type {
	struct type type;
	uint32_t nesting;
	uint64_t parts;
};

static void *look_up(const struct dictionary *dictionary, enum record_kind kind,
		     uint64_t number)
{
	if (!number || number > dictionary->kinds[kind].count)
		return NULL;
	return dictionary->kinds[kind].items[number - 1];
}

static uint32_t find_word(const struct field_desc *field, const char *word)
{
	for (uint32_t i = 0; i < field->count; i++) {
		if (field->word(i) && !strcmp(field->word(i), word))
			return i;
	}
	return field->fallback;
}

static bool fill_field(const struct dictionary *dictionary,
		       const struct field_desc *field, void *object,
		       uint64_t number)
{
	void *name;

	switch (field->type) {
	case FT_WORD:
		name = look_up(dictionary, RECORD_STRING, number);
		return name &&
		       field_store(field, object, find_word(field, name));
	case FT_NAME:
		name = look_up(dictionary, record_of_name(field->target),
			       number);
		*field_name(field, object) = name;
		return name;
	default:
		return field_store(field, object, number);
	}
}

/* Fills the fields of a blank @object that the record has. */
static bool fill_fields(const struct dictionary *dictionary,
			enum record_kind kind, struct span fields, void *object)
{
	const struct field_desc *field;
	struct wire_field wire;

	while (fields.size) {
		if (!wire_take_field(&fields, &wire))
			return false;
		field = record_field(kind, wire.tag);
		if (field &&
		    (wire.type != WIRE_NUMBER ||
		     !fill_field(dictionary, field, object, wire.number)))
			return false;
	}
	return true;
}

/* Sets each field of @object. Returns false for a malformed record. */
static bool dictionary_decode(struct dictionary *dictionary,
			      enum record_kind kind, struct span fields,
			      void *object)
{
	schema_clear(record_formats[kind].schema, object,
		     names_blanks(dictionary->names));
	return fill_fields(dictionary, kind, fields, object);
}

static bool exceeds(struct dictionary *dictionary, const char *limit)
{
	dictionary->excess = limit;
	return false;
}

static bool reserve(struct dictionary *dictionary, size_t bytes)
{
	dictionary->bytes += bytes + NAME_OVERHEAD;
	return dictionary->bytes <= MAX_NAME_BYTES ||
	       exceeds(dictionary, "2 GiB of names");
}

/* Returns its number. */
static uint64_t add_name(struct dictionary *dictionary, enum record_kind kind,
			 const void *name)
{
	*array_push(dictionary->kinds[kind].items,
		    dictionary->kinds[kind].count) = (void *)name;
	return dictionary->kinds[kind].count;
}

static bool define_string(struct dictionary *dictionary, struct span bytes)
{
	char *text;

	if (bytes.size > MAX_STRING_BYTES)
		return exceeds(dictionary, "65,535 bytes in a string");
	if (!reserve(dictionary, bytes.size * ESCAPE_BYTES))
		return false;

	text = must_exist(strndup((const char *)bytes.bytes, bytes.size));
	add_name(dictionary, RECORD_STRING,
		 atom_text(&dictionary->names->atoms, text));
	free(text);
	return true;
}

static bool define_list(struct dictionary *dictionary, struct span numbers)
{
	const char *items[MAX_LIST_ITEMS + 1];
	size_t count = 0;
	uint64_t number;

	for (; numbers.size; count++) {
		if (count == MAX_LIST_ITEMS)
			return exceeds(dictionary, "1,024 items in a list");
		if (!wire_take_varint(&numbers, &number))
			return false;
		items[count] = look_up(dictionary, RECORD_STRING, number);
		if (!items[count])
			return false;
	}
	items[count] = NULL;
	if (!reserve(dictionary, count * sizeof(*items)))
		return false;
	add_name(dictionary, RECORD_LIST,
		 atom_list(&dictionary->names->atoms, items, count));
	return true;
}

static bool define_member(struct dictionary *dictionary, struct span fields)
{
	struct member member = { .type = NULL };

	if (!dictionary_decode(dictionary, RECORD_MEMBER, fields, &member) ||
	    !member.type || !reserve(dictionary, sizeof(member)))
		return false;
	*array_push(dictionary->members, dictionary->nr_members) = member;
	return true;
}

static void measure_part(struct measured_type *whole, const struct type *type)
{
	const struct measured_type *part = (const struct measured_type *)type;

	whole->nesting = MAX(whole->nesting, part->nesting + 1);
	whole->parts += part->parts + 1;
}

static bool is_sound_type(const struct type *type)
{
	if (!type->name)
		return false;
	if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION)
		return strchr(type->name, ' ');
	return !type->nr_members &&
	       (type->target ||
		(type->kind != TYPE_ARRAY && type->kind != TYPE_ALIAS));
}

/* A type can hold only earlier ones, so there are no cycles. */
static bool define_type(struct dictionary *dictionary, struct span fields)
{
	struct measured_type *measured;
	struct type *type;

	if (!reserve(dictionary, sizeof(*measured)))
		return false;
	measured = xzalloc(1, sizeof(*measured));
	type = &measured->type;
	type->members = dictionary->members;
	type->nr_members = dictionary->nr_members;
	dictionary->members = NULL;
	dictionary->nr_members = 0;
	if (!dictionary_decode(dictionary, RECORD_TYPE, fields, type))
		type->name = NULL;
	add_name(dictionary, RECORD_TYPE, type);
	if (!is_sound_type(type))
		return false;

	if (type->target)
		measure_part(measured, type->target);
	for (size_t i = 0; i < type->nr_members; i++)
		measure_part(measured, type->members[i].type);
	if (measured->nesting > MAX_TYPE_NESTING)
		return exceeds(dictionary, "512 levels in a type");
	return measured->parts <= MAX_TYPE_PARTS ||
	       exceeds(dictionary, "1,048,576 parts in a type");
}

/* The number of the name that a record corrects, or 0 if it is a new one. */
static uint64_t find_corrected(struct span fields)
{
	struct wire_field field;

	while (wire_take_field(&fields, &field)) {
		if (field.tag == TAG_CORRECTS)
			return field.number;
	}
	return 0;
}

static void *new_name(struct dictionary *dictionary, enum record_kind kind)
{
	const struct schema *schema = record_formats[kind].schema;
	uint64_t number;
	void *name;

	if (!reserve(dictionary, schema->size))
		return NULL;
	name = xzalloc(1, schema->size);
	number = add_name(dictionary, kind, name);
	if (record_has_entry(kind))
		*(struct entry *)name = (struct entry){ number,
							.described = true,
							.resolved = true };
	return name;
}

static bool define_name(struct dictionary *dictionary, enum record_kind kind,
			struct span fields)
{
	uint64_t corrected = find_corrected(fields);
	void *name = corrected ? look_up(dictionary, kind, corrected) :
				 new_name(dictionary, kind);

	return name && dictionary_decode(dictionary, kind, fields, name);
}

/* Returns false for a record that is malformed, or beyond a limit. */
static bool dictionary_define(struct dictionary *dictionary,
			      enum record_kind kind, struct span fields)
{
	switch (kind) {
	case RECORD_STRING:
		return define_string(dictionary, fields);
	case RECORD_LIST:
		return define_list(dictionary, fields);
	case RECORD_MEMBER:
		return define_member(dictionary, fields);
	case RECORD_TYPE:
		return define_type(dictionary, fields);
	default:
		return define_name(dictionary, kind, fields);
	}
}

static void dictionary_free(struct dictionary *dictionary)
{
	for (enum record_kind kind = 0; kind < NR_RECORD_KINDS; kind++) {
		void **items = dictionary->kinds[kind].items;

		/* Those without a schema are atoms. */
		for (size_t i = 0; record_formats[kind].schema &&
				   i < dictionary->kinds[kind].count;
		     i++) {
			if (kind == RECORD_TYPE)
				free(((struct type *)items[i])->members);
			free(items[i]);
		}
		free(items);
	}
	free(dictionary->members);
}

static bool admit_row(struct reader *reader, const struct interval *interval,
		      uint64_t count)
{
	if (interval->snapshot.nr_rows + interval->nr_levels +
		    interval->bandwidth.nr_rows ==
	    MAX_CAPTURE_ROWS)
		return exceeds(&reader->dictionary,
			       "4,194,304 rows in an interval");
	return !__builtin_add_overflow(reader->events, count, &reader->events);
}

static bool admit_note(struct reader *reader, const char *name, size_t count)
{
	return name && (count < MAX_CAPTURE_NOTES ||
			exceeds(&reader->dictionary,
				"1,024 paths, causes of misses or caveats"));
}

static bool is_sound_access(const struct row *row)
{
	const struct typing *typing = &row->access->typing;

	return row->amount.count && (!typing->type || typing->place.type);
}

static bool take_row(struct reader *reader, struct interval *interval,
		     enum record_kind kind, struct span fields)
{
	struct snapshot *snapshot = &interval->snapshot;
	bool is_level = kind == RECORD_LEVEL;
	struct access access;
	struct row row;

	row_init(&row, kind == RECORD_ACCESS ? &access : NULL,
		 reader->dictionary.names);
	if (!fill_fields(&reader->dictionary, kind, fields, &row))
		return false;
	if (row.access) {
		if (!is_sound_access(&row))
			return false;
		row_mirror_flags(&row);
	} else if (row.kind > MEMNODE_ROW_MOVE ||
		   row.tracker > MEMNODE_TRACKER_SLAB) {
		return true;
	}
	if (!row_has_its_nodes(&row) ||
	    !times_unpack(&row.first_time, &row.last_time, snapshot->end) ||
	    !admit_row(reader, interval, is_level ? 0 : row.amount.count))
		return false;

	if (is_level)
		*array_push(interval->levels, interval->nr_levels) = row;
	else
		snapshot_add_row(snapshot, &row);
	return !is_level || row.kind == MEMNODE_ROW_LIVE;
}

static bool take_node(struct reader *reader, struct topology *topology,
		      struct span fields)
{
	size_t count = topology->nr_nodes;
	struct node node = {};

	if (!dictionary_decode(&reader->dictionary, RECORD_NODE, fields,
			       &node) ||
	    node.id <= (count ? topology->nodes[count - 1].id : NO_NODE))
		return false;
	node.cpus = xstrcopy(node.cpus ?: "");
	*array_push(topology->nodes, topology->nr_nodes) = node;
	return true;
}

static bool take_missed(struct reader *reader, struct snapshot *snapshot,
			struct span fields)
{
	struct missed missed = {};

	if (!dictionary_decode(&reader->dictionary, RECORD_MISSED, fields,
			       &missed) ||
	    !admit_note(reader, missed.name, snapshot->nr_missed))
		return false;
	if (missed.tracker < NR_TRACKERS)
		*array_push(snapshot->missed, snapshot->nr_missed) = missed;
	return true;
}

static bool take_path(struct reader *reader, struct coverage *coverage,
		      struct span fields)
{
	struct path path = {};

	if (!dictionary_decode(&reader->dictionary, RECORD_PATH, fields,
			       &path) ||
	    !admit_note(reader, path.name, coverage->nr_paths))
		return false;
	if (path.tracker < NR_TRACKERS)
		*array_push(coverage->paths, coverage->nr_paths) = path;
	return true;
}

static bool take_meter(struct reader *reader, struct interval *interval,
		       struct span fields)
{
	struct bandwidth *bandwidth = &interval->bandwidth;
	struct meter meter = {};

	if (!dictionary_decode(&reader->dictionary, RECORD_METER, fields,
			       &meter) ||
	    !admit_row(reader, interval, 0))
		return false;
	snprintf(meter.row.thread.comm, sizeof(meter.row.thread.comm), "%s",
		 meter.comm ?: "");
	*array_push(bandwidth->rows, bandwidth->nr_rows) = meter.row;
	return true;
}

static bool take_caveat(struct reader *reader, struct strings *warnings,
			struct span fields)
{
	struct caveat caveat = {};

	if (!dictionary_decode(&reader->dictionary, RECORD_CAVEAT, fields,
			       &caveat) ||
	    !admit_note(reader, caveat.text, warnings->count))
		return false;
	strings_add(warnings, xstrcopy(caveat.text));
	return true;
}

/* @interval is NULL in the chunk that describes the run. */
static bool take_record(struct reader *reader, struct interval *interval,
			enum record_kind kind, struct span fields)
{
	struct dictionary *dictionary = &reader->dictionary;

	if (kind >= RECORD_STRING && kind <= RECORD_MEMBER)
		return dictionary_define(dictionary, kind, fields);
	if (!interval)
		return kind == RECORD_RUN &&
		       dictionary_decode(dictionary, kind, fields,
					 &reader->run);
	if (kind >= RECORD_PLACEMENT && kind <= RECORD_DEVICE)
		return placement_decode(&reader->placements, kind, fields,
					&interval->snapshot.placement);

	switch (kind) {
	case RECORD_ROW:
	case RECORD_LEVEL:
	case RECORD_LOCAL_MOVE:
	case RECORD_ACCESS:
		return take_row(reader, interval, kind, fields);
	case RECORD_WINDOW:
		return dictionary_decode(dictionary, kind, fields,
					 &interval->snapshot);
	case RECORD_NODE:
		return take_node(reader, &interval->snapshot.topology, fields);
	case RECORD_MISSED:
		return take_missed(reader, &interval->snapshot, fields);
	case RECORD_PATH:
		return take_path(reader, &interval->snapshot.coverage, fields);
	case RECORD_SCOPE:
		return dictionary_decode(dictionary, kind, fields,
					 &reader->run.facts);
	case RECORD_BANDWIDTH:
		return dictionary_decode(dictionary, kind, fields,
					 &interval->bandwidth);
	case RECORD_METER:
		return take_meter(reader, interval, fields);
	case RECORD_CAVEAT:
		return take_caveat(reader, &interval->bandwidth.warnings,
				   fields);
	default:
		return false;
	}
}

/* Takes over @trouble, which follows the capture's name. */
static int give_up(const struct reader *reader, char *trouble,
		   struct error *error)
{
	if (reader->nr_intervals)
		error_set(error,
			  "%s %s; --time ,%" PRIu64 ".%09" PRIu64
			  " reads the intervals before that",
			  reader->name, trouble,
			  reader->end / (uint64_t)NSEC_PER_SEC,
			  reader->end % (uint64_t)NSEC_PER_SEC);
	else
		error_set(error, "%s %s; copy or record it again", reader->name,
			  trouble);
	free(trouble);
	return -1;
}

static int bad_record(const struct reader *reader, const char *what,
		      struct error *error)
{
	const char *excess = reader->dictionary.excess ?:
				     reader->placements.excess;

	return give_up(reader,
		       excess ? xformat("is beyond the limit of %s", excess) :
				xformat("is corrupt: it has a bad %s record",
					what),
		       error);
}

static int take_records(struct reader *reader, struct interval *interval,
			struct error *error)
{
	struct span records = { reader->records.bytes, reader->records.size };
	struct wire_field record;

	while (records.size) {
		if (!wire_take_field(&records, &record))
			return bad_record(reader, "or unfinished", error);
		if (!record.tag || record.tag >= NR_RECORD_KINDS)
			continue;
		if (record.type != WIRE_BYTES ||
		    !take_record(reader, interval, record.tag, record.bytes))
			return bad_record(
				reader, record_formats[record.tag].name, error);
	}
	return 0;
}

static int bad_chunk(const struct reader *reader, enum chunk_status status,
		     struct error *error)
{
	if (status == CHUNK_UNREADABLE)
		return error_system(error, errno, "cannot read %s",
				    reader->name);
	if (status == CHUNK_TOO_LARGE)
		return give_up(
			reader,
			xformat("is beyond the limit of %u MiB in a chunk",
				MAX_CHUNK_BYTES >> 20),
			error);
	return give_up(
		reader,
		xstrcopy(
			status == CHUNK_DAMAGED ?
				"is corrupt: a chunk fails its checksum" :
				"was cut short before its first interval ended"),
		error);
}

/* Finds a chunk of the kind @wanted, passing over those of later releases. */
static enum read_result next_chunk(struct reader *reader,
				   enum chunk_kind wanted, struct error *error)
{
	enum chunk_status status;
	uint32_t kind = 0;

	do {
		status = chunk_read(reader->stream, &kind, &reader->records);
	} while (status == CHUNK_WHOLE && kind > CHUNK_END);

	if (status == CHUNK_WHOLE && kind == wanted)
		return READ_ONE;
	reader->cut_short = status == CHUNK_CUT_SHORT;
	if (reader->nr_intervals &&
	    (reader->cut_short || (status == CHUNK_WHOLE && kind == CHUNK_END)))
		return READ_ALL;
	if (status != CHUNK_WHOLE)
		return bad_chunk(reader, status, error);
	return give_up(reader, xstrcopy("is corrupt: a chunk is out of order"),
		       error);
}

int reader_open(struct reader *reader, FILE *stream, const char *name,
		struct names *names, struct error *error)
{
	struct run_facts *facts = &reader->run.facts;

	*reader = (struct reader){ stream, name, .dictionary.names = names };
	if (chunk_read_file_header(stream, name, error) ||
	    next_chunk(reader, CHUNK_RUN, error) != READ_ONE ||
	    take_records(reader, NULL, error))
		return -1;
	if (!facts->subject)
		return bad_record(reader, record_formats[RECORD_RUN].name,
				  error);

	facts->recording = &reader->run.recording;
	reader->run.recording.trackers &= TRACK_ALL;
	if (facts->sampling.source >= NR_SOURCES) {
		facts->sampling = (struct sampling){};
		facts->unavailable[MEMNODE_TRACKER_ACCESS] =
			"their source is one that only a newer memnodectl knows";
	}
	return 0;
}

void reader_close(struct reader *reader)
{
	strings_free(&reader->run.recording.warnings);
	dictionary_free(&reader->dictionary);
	placement_coder_free(&reader->placements);
	buffer_free(&reader->records);
	*reader = (struct reader){};
}

enum read_result reader_next(struct reader *reader, struct interval *interval,
			     struct error *error)
{
	enum read_result result = next_chunk(reader, CHUNK_INTERVAL, error);
	const struct snapshot *snapshot = &interval->snapshot;

	if (result != READ_ONE)
		return result;
	if (take_records(reader, interval, error))
		return READ_FAILED;
	if (snapshot->end < snapshot->start || !snapshot->topology.nr_nodes)
		return bad_record(reader, record_formats[RECORD_WINDOW].name,
				  error);
	if (reader->run.recording.has_bandwidth &&
	    !interval->bandwidth.unavailable &&
	    !interval->bandwidth.nanoseconds)
		return bad_record(reader, record_formats[RECORD_BANDWIDTH].name,
				  error);
	if (reader->nr_intervals && snapshot->start != reader->end)
		return give_up(
			reader,
			xstrcopy("is corrupt: an interval is out of order"),
			error);

	if (!reader->nr_intervals++)
		reader->start = snapshot->start;
	reader->end = snapshot->end;
	return READ_ONE;
}

void interval_free(struct interval *interval)
{
	snapshot_free(&interval->snapshot);
	free(interval->levels);
	bandwidth_free(&interval->bandwidth);
	*interval = (struct interval){};
}

struct type *reader_find_type(const struct reader *reader, const char *name)
{
	const struct dictionary *dictionary = &reader->dictionary;

	for (size_t i = 0; i < dictionary->kinds[RECORD_TYPE].count; i++) {
		struct type *type = dictionary->kinds[RECORD_TYPE].items[i];

		if (type_answers_to(type, name))
			return type;
	}
	return NULL;
}
