// SPDX-License-Identifier: GPL-2.0
#include <ftw.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../fuzz/fuzz.h"
#include "tape.h"
#include "util/alloc.h"

#define MAX_WORDS 32
#define READ_BYTES 4096

static char scratch[] = P_tmpdir "/memnode-XXXXXX";
static pid_t scratch_owner;
static char said[4096];

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	printf("# %s\n", what);
	fflush(stdout);
	abort();
}

static int remove_entry(const char *path,
			const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)),
			struct FTW *place __attribute__((unused)))
{
	return remove(path);
}

static __attribute__((constructor)) void enter_scratch(void)
{
	require(mkdtemp(scratch) && !chdir(scratch), "no scratch directory");
	scratch_owner = getpid();
}

/* Each test is a child of the harness. */
static __attribute__((destructor)) void remove_scratch(void)
{
	if (getpid() == scratch_owner)
		nftw(scratch, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

void tape_start(struct tape *tape, struct machine *machine, const char *file)
{
	struct run run = {
		.recording = { .host = "db1",
			       .kernel = "6.12.0",
			       .has_bandwidth = machine->facts.bandwidth,
			       .trackers = machine->status.trackers ?:
								      TRACK_ALL,
			       .keys = machine->status.keys ?: UINT32_MAX },
		.facts = machine->facts,
	};

	*tape = (struct tape){ .machine = machine };
	writer_start(&tape->writer, must_exist(fopen(file, "w")), &run);
}

void tape_hold(struct tape *tape)
{
	struct snapshot *snapshot = &tape->machine->snapshot;

	snapshot_free(&tape->held);
	tape->held.rows = snapshot->rows;
	tape->held.nr_rows = snapshot->nr_rows;
	snapshot->rows = NULL;
	snapshot->nr_rows = 0;
}

void tape_interval(struct tape *tape)
{
	struct machine *machine = tape->machine;
	struct snapshot *snapshot = &machine->snapshot;
	const struct snapshot next = {
		.start = snapshot->end,
		.end = 2 * snapshot->end - snapshot->start,
		.topology = snapshot->topology,
	};
	struct error error;

	row_table_move(&machine->accesses, snapshot);
	snapshot_resolve(snapshot, &machine->names);
	snapshot_resolve(&tape->held, &machine->names);
	require(!writer_add(&tape->writer, snapshot, &tape->held,
			    &machine->facts, &error),
		"an interval was refused");
	snapshot->topology = (struct topology){};
	snapshot_free(snapshot);
	*snapshot = next;
}

void tape_finish(struct tape *tape)
{
	writer_finish(&tape->writer);
	require(!fclose(tape->writer.stream), "a capture was not written");
	writer_free(&tape->writer);
	snapshot_free(&tape->held);
}

void tape_put(struct tape *tape, uint32_t kind, const uint64_t *pairs)
{
	struct buffer fields = {};

	for (; *pairs; pairs += 2)
		wire_put_number(&fields, pairs[0], pairs[1]);
	wire_put_bytes(&tape->writer.encoder.records, kind, fields.bytes,
		       fields.size);
	buffer_free(&fields);
}

/* Stands in for libFuzzer's. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size,
			size_t max_size __attribute__((unused)))
{
	if (size)
		data[random() % size] ^= BIT(random() % 8);
	return size;
}

unsigned long read_mutants(const char *file, unsigned int count)
{
	struct buffer sound = read_bytes(file);
	size_t room = 2 * sound.size;
	uint8_t *mutant = xzalloc(room, 1);

	for (unsigned int seed = 0; seed < count; seed++) {
		memcpy(mutant, sound.bytes, sound.size);
		LLVMFuzzerTestOneInput(
			mutant, LLVMFuzzerCustomMutator(mutant, sound.size,
							room, seed * 7));
	}
	free(mutant);
	buffer_free(&sound);
	return fuzz_reports;
}

void write_bytes(const char *file, const void *bytes, size_t size)
{
	FILE *stream = must_exist(fopen(file, "w"));

	fwrite(bytes, 1, size, stream);
	require(!fclose(stream), "a file was not written");
}

struct buffer read_bytes(const char *file)
{
	FILE *stream = must_exist(fopen(file, "r"));
	struct buffer buffer = {};

	while (!feof(stream) && !ferror(stream)) {
		uint8_t *room = buffer_extend(&buffer, READ_BYTES);

		buffer.size -= READ_BYTES - fread(room, 1, READ_BYTES, stream);
	}
	fclose(stream);
	return buffer;
}

static const struct command *command_named(const char *name)
{
	static const struct command *const commands[] = {
		&report_command,
		&diff_command,
		&layout_command,
		&lines_command,
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	}
	return &record_command;
}

static int run_words(char *line)
{
	char *words[MAX_WORDS] = { strtok(line, " "), "-o", "output" };
	const struct command *command = command_named(words[0]);
	struct options options = {};
	int count = 3, status = EXIT_USAGE;
	struct error error;

	while ((words[count] = strtok(NULL, " ")))
		count++;
	if (options_parse(&options, command, count, words, &error))
		complain("%s", error.text);
	else
		status = command->run(&options);
	options_free(&options);
	return status;
}

int run_line(struct machine *machine, const char *line)
{
	FILE *terminal = stderr;
	char *words = xstrcopy(line);
	struct buffer output;
	int status;

	write_bytes("output", "", 0);
	memset(said, 0, sizeof(said));
	stderr = must_exist(fmemopen(said, sizeof(said) - 1, "w"));
	status = run_words(words);
	fclose(stderr);
	stderr = terminal;
	free(words);

	output = read_bytes("output");
	*buffer_extend(&output, 1) = '\0';
	free(machine->output);
	json_object_put(machine->json);
	machine->output = (char *)output.bytes;
	machine->json = json_tokener_parse(machine->output);
	return status;
}

const char *complaints(void)
{
	return said;
}
