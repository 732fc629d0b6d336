// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "source/capture/chunk.h"
#include "source/capture/limits.h"
#include "source/capture/reader.h"
#include "source/capture/times.h"
#include "model/access_table.h"
#include "util/alloc.h"

static bool exceeds(struct reader *reader, const char *limit)
{
	reader->dictionary.excess = limit;
	return false;
}

static bool admit_row(struct reader *reader, const struct interval *interval,
		      uint64_t count)
{
	if (interval->snapshot.nr_rows + interval->nr_levels +
		    interval->bandwidth.nr_rows ==
	    MAX_CAPTURE_ROWS)
		return exceeds(reader, "4,194,304 rows in an interval");
	return !__builtin_add_overflow(reader->events, count, &reader->events);
}

static bool admit_note(struct reader *reader, const char *name, size_t count)
{
	return name &&
	       (count < MAX_CAPTURE_NOTES ||
		exceeds(reader, "1,024 paths, causes of misses or caveats"));
}

static bool has_its_nodes(const struct row *row)
{
	bool moved = row->kind == MEMNODE_ROW_MOVE;

	return row->home != NO_NODE && (moved || row->alloc_node != NO_NODE) &&
	       (row->to_node != NO_NODE) == moved &&
	       (row->free_node != NO_NODE) == (row->kind == MEMNODE_ROW_FREE);
}

static bool take_row(struct reader *reader, struct interval *interval,
		     enum record_kind kind, struct span fields)
{
	struct snapshot *snapshot = &interval->snapshot;
	bool is_level = kind == RECORD_LEVEL;
	struct row row = {};

	if (!dictionary_decode(&reader->dictionary, kind, fields, &row))
		return false;
	if (row.kind > MEMNODE_ROW_MOVE || row.tracker > MEMNODE_TRACKER_SLAB)
		return true;
	if (!has_its_nodes(&row) ||
	    !times_unpack(&row.first_time, &row.last_time, snapshot->end) ||
	    !admit_row(reader, interval, is_level ? 0 : row.amount.count))
		return false;
	if (row.move_cause >= NR_MOVE_CAUSES)
		row.move_cause = MEMNODE_MOVE_OTHER;
	if (!row.mapper->record.id)
		row.mapper = NULL;

	if (is_level)
		*array_push(interval->levels, interval->nr_levels) = row;
	else
		*array_push(snapshot->rows, snapshot->nr_rows) = row;
	return !is_level || row.kind == MEMNODE_ROW_LIVE;
}

static bool is_sound_access(const struct access *access)
{
	bool lost = access->flags & MEMNODE_ACCESS_F_ADDRESS_LOST;

	return access->count && access->cpu_node != NO_NODE &&
	       (access->home == NO_NODE) == lost &&
	       (!access->typing.type || access->typing.place.type);
}

static bool take_access(struct reader *reader, struct interval *interval,
			struct span fields)
{
	struct access access = {}, *copy;

	if (!dictionary_decode(&reader->dictionary, RECORD_ACCESS, fields,
			       &access) ||
	    !is_sound_access(&access) ||
	    !times_unpack(&access.first_time, &access.last_time,
			  interval->snapshot.end) ||
	    !admit_row(reader, interval, access.count))
		return false;

	copy = xzalloc(1, sizeof(*copy));
	*copy = access;
	snapshot_add_access(&interval->snapshot, copy,
			    reader->dictionary.names);
	return true;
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

	if (is_definition(kind))
		return dictionary_define(dictionary, kind, fields);
	if (!interval)
		return kind == RECORD_RUN &&
		       dictionary_decode(dictionary, kind, fields,
					 &reader->run);

	switch (kind) {
	case RECORD_ROW:
	case RECORD_LEVEL:
	case RECORD_LOCAL_MOVE:
		return take_row(reader, interval, kind, fields);
	case RECORD_ACCESS:
		return take_access(reader, interval, fields);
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
	const char *excess = reader->dictionary.excess;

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
			return bad_record(reader, schemas[record.tag].name,
					  error);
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
		return bad_record(reader, schemas[RECORD_RUN].name, error);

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
		return bad_record(reader, schemas[RECORD_WINDOW].name, error);
	if (reader->run.recording.has_bandwidth &&
	    !interval->bandwidth.unavailable &&
	    !interval->bandwidth.nanoseconds)
		return bad_record(reader, schemas[RECORD_BANDWIDTH].name,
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
