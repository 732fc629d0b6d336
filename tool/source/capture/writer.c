// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "source/capture/chunk.h"
#include "source/capture/limits.h"
#include "source/capture/times.h"
#include "source/capture/writer.h"

/* What does not compress grows a little. */
#define MAX_RECORD_BYTES (MAX_CHUNK_BYTES - MAX_CHUNK_BYTES / 256)

static void write_chunk(struct writer *writer, enum chunk_kind kind)
{
	chunk_write(writer->stream, kind, &writer->encoder.records);
	encoder_next_chunk(&writer->encoder);
}

void writer_start(struct writer *writer, FILE *stream, const struct run *run)
{
	*writer = (struct writer){ .stream = stream };
	chunk_write_file_header(stream);
	encoder_put(&writer->encoder, RECORD_RUN, run);
	write_chunk(writer, CHUNK_RUN);
}

static void put_access(struct encoder *encoder, struct access access,
		       uint64_t end)
{
	times_pack(&access.first_time, &access.last_time, end);
	encoder_put(encoder, RECORD_ACCESS, &access);
}

static void put_row(struct encoder *encoder, struct row row, uint64_t end)
{
	times_pack(&row.first_time, &row.last_time, end);
	encoder_put(encoder,
		    row_is_local_move(&row) ? RECORD_LOCAL_MOVE : RECORD_ROW,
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

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		if (row->access)
			put_access(encoder, *row->access, snapshot->end);
		else
			put_row(encoder, *row, snapshot->end);
	}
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

	for (size_t i = 0; i < held->nr_rows; i++) {
		if (held->rows[i].kind == MEMNODE_ROW_LIVE)
			row_table_add(&now, &held->rows[i]);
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

void writer_finish(struct writer *writer)
{
	write_chunk(writer, CHUNK_END);
}

void writer_free(struct writer *writer)
{
	encoder_free(&writer->encoder);
	row_table_free(&writer->levels);
}
