// SPDX-License-Identifier: GPL-2.0
/* The input is read as a capture, and shown in every view. */
#include <stdlib.h>
#include <string.h>

#include "source/capture/replay.h"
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

static void show(const struct window *window, const struct query *query)
{
	struct screen screen = { .stream = must_exist(fopen("/dev/null", "w")),
				 .width = 80 };
	struct report *report = report_new(&window->snapshot, query,
					   &window->facts);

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

static void replay(const uint8_t *data, size_t size, struct query *query,
		   uint64_t start, const struct scope *owners)
{
	const struct replay_request request = {
		.path = "input",
		.stream = must_exist(fmemopen((void *)data, size, "r")),
		.query = query,
		.for_text = true,
		.owners = owners,
		.time.start = start,
		.bandwidth = query->trackers ? BANDWIDTH_LEFT_OUT :
					       BANDWIDTH_IF_RECORDED,
	};
	struct window window = {};
	struct source *source;
	struct error error;

	query->top = ROWS;
	source = replay_open(&request, &error);
	if (source && !sources_read(source, &window, &error))
		show(&window, query);
	window_free(&window);
	sources_close(source);
	fclose(request.stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct query all = { .columns = BIT(NR_ASPECTS) - 1 };
	struct query types = { .trackers = TRACK_ACCESS };
	const struct scope cgroup = { SCOPE_CGROUP, .cgroup = "/fixture" };

	for (const struct key *key = all_keys; key->name; key++)
		key_list_add(&all.by, key);
	key_list_add(&types.by, key_find("field"));
	types.lines = size % 2;
	types.layout = types.lines ? NULL : "shared";

	replay(data, size, &all, 0, NULL);
	replay(data, size, &types, 0, NULL);
	replay(data, size, &(struct query){}, 8 * NSEC_PER_SEC, NULL);
	replay(data, size, &(struct query){}, 0, &cgroup);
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
