// SPDX-License-Identifier: GPL-2.0
/* Files that are no captures, or are damaged, hostile or of a later release. */
#include <endian.h>
#include <zlib.h>

#include "source/capture/wire.h"
#include "source/capture/format.h"
#include "capture/tape.h"
#include "tool/harness.h"
#include "util/alloc.h"

#define FILE_HEADER_BYTES 16
#define CHUNK_HEADER_BYTES 20
#define MUTATIONS 300

/* Three intervals of 1, 2 and 4 frees, which end at these offsets. */
static struct buffer record(struct machine *m, long *ends)
{
	uint64_t origin = machine_site(m, "f");
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	for (int i = 0; i < 3; i++) {
		ROW(m, FREE, .count = 1U << i, .origin = origin);
		tape_interval(&tape);
		ends[i] = ftell(tape.writer.stream);
	}
	tape_finish(&tape);
	return read_bytes("memnode.data");
}

#define WRITE(text) write_bytes("memnode.data", text, sizeof(text) - 1)

CASE(other_files_are_told_apart)
{
	WRITE("");
	EXPECT_REFUSAL(1, "report", "memnode.data is empty");
	WRITE("PERFILE2h\0\0\0\0\0\0\0\x90\0\0\0");
	EXPECT_REFUSAL(1, "report", "is a perf.data file");
	WRITE("{\"schema\":1}");
	EXPECT_REFUSAL(1, "report", "is a JSON report");
	WRITE("\x1f\x8b\x08");
	EXPECT_REFUSAL(1, "report", "gzip");
	WRITE("root:x:0:0");
	EXPECT_REFUSAL(1, "report", "is not a capture");
	WRITE("\x89memnode\n\x1a\n\1\0\0\0");
	EXPECT_REFUSAL(1, "report", "binary mode");
	WRITE("\x89memnode\r\n\x1a\n\2\0\0\0");
	EXPECT_REFUSAL(1, "report",
		       "of version 2, and this memnodectl reads version 1");
	EXPECT_REFUSAL(1, "report -i .", "Is a directory");
}

CASE(a_capture_cut_anywhere_gives_its_complete_intervals)
{
	long ends[3];
	struct buffer whole = record(m, ends);

	for (long size = 1; size < (long)whole.size; size++) {
		write_bytes("memnode.data", whole.bytes, size);
		if (size < ends[0]) {
			EXPECT_REFUSAL(1, "report", "was cut short");
			continue;
		}
		RUN("report --json");
		EXPECT_JSON("/pages/summary/freed/count", size < ends[1] ? "1" :
							  size < ends[2] ? "3" :
									   "7");
		EXPECT_JSON("/capture/cut_short", "true");
		EXPECT_TRUE(strstr(json_at(m, "/warnings/0"), "cut short"));
	}

	/* As a file system leaves the blocks that it had yet to write. */
	memset(whole.bytes + ends[2] - 9, 0, whole.size - ends[2] + 9);
	write_bytes("memnode.data", whole.bytes, whole.size);
	RUN("report --json");
	EXPECT_JSON("/pages/summary/freed/count", "3");
	buffer_free(&whole);
}

CASE(any_flipped_bit_is_noticed)
{
	long ends[3];
	struct buffer whole = record(m, ends);

	for (size_t at = 0; at < whole.size; at++) {
		whole.bytes[at] ^= BIT(1 + at % 7);
		write_bytes("memnode.data", whole.bytes, whole.size);
		whole.bytes[at] ^= BIT(1 + at % 7);
		EXPECT_REFUSAL(1, "report",
			       at < FILE_HEADER_BYTES ? "capture" :
							"is corrupt");
	}

	whole.bytes[ends[1] + CHUNK_HEADER_BYTES] ^= 1;
	write_bytes("memnode.data", whole.bytes, whole.size);
	EXPECT_REFUSAL(1, "report",
		       "--time ,9.000000000 reads the intervals before");
	RUN("report --json --time ,9.000000000");
	EXPECT_JSON("/pages/summary/freed/count", "3");
	buffer_free(&whole);
}

CASE(a_missing_interval_is_noticed)
{
	long ends[3];
	struct buffer whole = record(m, ends);

	memmove(whole.bytes + ends[0], whole.bytes + ends[1],
		whole.size - ends[1]);
	write_bytes("memnode.data", whole.bytes,
		    whole.size - ends[1] + ends[0]);
	EXPECT_REFUSAL(1, "report", "an interval is out of order");
	buffer_free(&whole);
}

CASE(a_size_is_checked_before_memory_is_taken)
{
	static const struct {
		uint32_t stored, size;
		const char *words;
	} claims[] = {
		{ UINT32_MAX, 1, "limit of 256 MiB" },
		{ 1, MAX_CHUNK_BYTES + 1, "limit of 256 MiB" },
		{ MAX_CHUNK_BYTES, 1, "cut short" },
		{ 0, MAX_CHUNK_BYTES, "is corrupt" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(claims); i++) {
		uint32_t header[] = { htole32(CHUNK_RUN),
				      htole32(claims[i].stored),
				      htole32(claims[i].size), 0, 0 };
		FILE *file = fopen("memnode.data", "w");

		header[4] =
			htole32(crc32(0, (void *)header, 4 * sizeof(*header)));
		chunk_write_file_header(file);
		fwrite(header, sizeof(header), 1, file);
		fclose(file);
		EXPECT_REFUSAL(1, "report", claims[i].words);
	}
}

/* The tags of a row's kind, home, allocating and freeing node, and count. */
#define FREES(count) 1, MEMNODE_ROW_FREE, 4, 0, 5, 0, 6, 1, 8, count

/* The run's third string is "the test", which will do for a struct's name. */
#define STRUCT 2, TYPE_STRUCT, 3, 3

CASE(what_a_later_release_adds_is_passed_over)
{
	FORGE({
		chunk_write(tape.writer.stream, 99,
			    &tape.writer.encoder.records);
		PUT(999, 1, 1);
		PUT(RECORD_ROW, FREES(5), 999, 1);
		PUT(RECORD_ROW, FREES(100), 1, 99);
		PUT(RECORD_ROW, FREES(100), 2, 99);
		PUT(RECORD_MISSED, 1, 99, 2, 1);
		PUT(RECORD_ORIGIN, 2, 1, 4, 99);
		PUT(RECORD_ROW, 4, 1, 5, 0, 8, 2, 11, 1);
	});
	RUN("report --json");
	EXPECT_JSON("/pages/summary/freed/count", "5");
	EXPECT_JSON("/pages/summary/remote/reasons/unknown", "2");

	m->facts.sampling.source = NR_SOURCES;
	FORGE();
	RUN("report");
	EXPECT_TEXT("only a newer memnodectl knows");
}

CASE(records_that_make_no_sense_are_refused)
{
	FORGE(PUT(RECORD_ROW, FREES(1), 11, 77));
	EXPECT_REFUSAL(1, "report", "bad row record");
	FORGE(PUT(RECORD_ROW, FREES(1), 4, MAX_NODES));
	EXPECT_REFUSAL(1, "report", "bad row record");
	FORGE(PUT(RECORD_ROW, 1, MEMNODE_ROW_FREE, 4, 0, 5, 0));
	EXPECT_REFUSAL(1, "report", "bad row record");
	FORGE(PUT(RECORD_ROW, FREES(UINT64_MAX)); PUT(RECORD_ROW, FREES(1)));
	EXPECT_REFUSAL(1, "report", "bad row record");
	FORGE(PUT(RECORD_ACCESS, 2, 0, 3, 0));
	EXPECT_REFUSAL(1, "report", "bad access record");
	FORGE(PUT(RECORD_TYPE, 2, TYPE_ALIAS, 3, 1, 6, 1));
	EXPECT_REFUSAL(1, "report", "bad type record");
}

CASE(types_and_strings_have_limits)
{
	static const char letters[MAX_STRING_BYTES + 1];

	FORGE(wire_put_bytes(&tape.writer.encoder.records, RECORD_STRING,
			     letters, sizeof(letters)));
	EXPECT_REFUSAL(1, "report", "limit of 65,535 bytes in a string");

	/* Each holds the one before once, or twice. */
	for (int times = 1; times <= 2; times++) {
		FORGE(for (uint64_t i = 0; i <= MAX_TYPE_NESTING + 1; i++) {
			for (int n = 0; i && n < times; n++)
				PUT(RECORD_MEMBER, 2, i);
			PUT(RECORD_TYPE, STRUCT);
		});
		EXPECT_REFUSAL(1, "report",
			       times == 1 ? "512 levels" : "parts in a type");
	}
}

TEST(mutants_of_a_real_capture_do_no_harm)
{
	EXPECT_GT(read_mutants(FIXTURES "/version-1-pmu.data", MUTATIONS),
		  MUTATIONS / 4);
}

TEST_HARNESS_MAIN
