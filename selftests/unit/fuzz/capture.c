// SPDX-License-Identifier: GPL-2.0
/* The input is read as a capture, and shown in every view. */
#include <stdlib.h>
#include <string.h>

#include "cmd/replay.h"
#include "source/capture/wire.h"
#include "fuzz.h"
#include "output/csv.h"
#include "output/folded.h"
#include "output/html/html.h"
#include "output/json/json.h"
#include "output/text/text.h"
#include "util/alloc.h"

#define ROOM_TO_GROW 64
#define RAW_ONE_IN 16
#define ROWS 8

unsigned long fuzz_reports;

static void show_diff(const struct screen *screen, const struct report *report)
{
	struct comparison comparison = {
		.reports = { report, report },
		.names = { "old", "new" },
		.top = ROWS,
	};

	comparison_fill(&comparison);
	text_diff(screen, &comparison);
	json_diff(screen->stream, &comparison);
	csv_diff(screen->stream, &comparison);
	comparison_free(&comparison);
}

static void show(struct replay *replay)
{
	struct screen screen = { must_exist(fopen("/dev/null", "w")), 80,
				 false };
	struct report *report = replay_report(replay);

	text_report(&screen, report);
	json_report(screen.stream, report);
	csv_report(screen.stream, report, true);
	folded_report(screen.stream, report);
	html_report(screen.stream, report, &(struct timeline){});
	show_diff(&screen, report);
	report_free(report);
	fclose(screen.stream);
	fuzz_reports++;
}

static void replay(const uint8_t *data, size_t size, struct options *options)
{
	FILE *stream = must_exist(fmemopen((void *)data, size, "r"));
	struct names names = {};
	struct replay replay = { .names = &names };
	struct error error;

	options->query.top = ROWS;
	if (!replay_load_stream(&replay, stream, "input", options, &error))
		show(&replay);
	replay_free(&replay);
	names_free(&names);
	fclose(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options all = { .query.columns = BIT(NR_ASPECTS) - 1 };
	struct options types = { .query.trackers = TRACK_ACCESS };
	struct options late = { .time.start = 8 * NSEC_PER_SEC };

	for (const struct key *key = all_keys; key->name; key++)
		key_list_add(&all.query.by, key);
	key_list_add(&types.query.by, key_find("field"));
	types.query.lines = size % 2;
	types.query.layout = types.query.lines ? NULL : "shared";

	replay(data, size, &all);
	replay(data, size, &types);
	replay(data, size, &late);
	return 0;
}

static void mutate_records(struct buffer *records)
{
	size_t size = records->size;

	buffer_extend(records, ROOM_TO_GROW);
	records->size = LLVMFuzzerMutate(records->bytes, size, records->size);
}

/* Returns how many whole chunks @in has. */
static unsigned int copy_chunks(FILE *in, FILE *out, unsigned int victim)
{
	struct buffer records = {};
	unsigned int count = 0;
	struct error error;
	uint32_t kind;

	rewind(in);
	rewind(out);
	chunk_write_file_header(out);
	if (chunk_read_file_header(in, "input", &error))
		return 0;
	for (; chunk_read(in, &kind, &records) == CHUNK_WHOLE; count++) {
		if (count == victim)
			mutate_records(&records);
		chunk_write(out, kind, &records);
	}
	buffer_free(&records);
	return count;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
			       unsigned int seed)
{
	FILE *in = must_exist(fmemopen(data, size, "r")), *out;
	unsigned int count;
	size_t length;
	char *bytes;

	out = must_exist(open_memstream(&bytes, &length));
	count = copy_chunks(in, out, UINT32_MAX);
	if (count)
		copy_chunks(in, out, seed / RAW_ONE_IN % count);
	fclose(in);
	fclose(out);

	if (count && length <= max_size && seed % RAW_ONE_IN)
		memcpy(data, bytes, length);
	else
		length = LLVMFuzzerMutate(data, size, max_size);
	free(bytes);
	return length;
}
