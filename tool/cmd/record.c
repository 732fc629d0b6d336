// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "source/capture/writer.h"
#include "cmd/replay.h"
#include "cmd/session.h"
#include "cmd/signals.h"
#include "output/format.h"

#define SHORTEST_INTERVAL (50 * NSEC_PER_MSEC)

struct recorder {
	struct session *session;
	struct writer writer;
	uint64_t nanoseconds;
	uint64_t overflowed[NR_TRACKERS];
};

static void start_capture(struct recorder *recorder)
{
	const struct session *session = recorder->session;
	enum scope_kind scope = session->options->scope.kind;
	struct utsname system = {};
	struct run run = { .facts = session->facts };
	struct timespec now;

	uname(&system);
	clock_gettime(CLOCK_REALTIME, &now);
	run.recording = (struct recording){
		.release = MEMNODE_VERSION,
		.host = system.nodename,
		.kernel = system.release,
		.architecture = system.machine,
		.wall_time =
			time_value(now.tv_sec * NSEC_PER_SEC + now.tv_nsec),
		.page_size = session->live.status.page_size,
		.trackers = session->options->query.trackers,
		.keys = session->live.hold.keys,
		.has_bandwidth = session->options->bandwidth,
		.of_tasks = scope != SCOPE_SYSTEM && scope != SCOPE_CGROUP,
	};
	writer_start(&recorder->writer, session->output.stream, &run);
}

/* With every key, each sample may take a row, and an interval has only so many. */
static uint64_t default_interval(const struct sampling *sampling)
{
	uint64_t rate = (uint64_t)sampling->frequency << sampling->separate_ops;

	rate *= (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	if (rate <= MAX_ACCESS_ROWS / 2)
		return NSEC_PER_SEC;
	return MAX(MAX_ACCESS_ROWS / 2 * NSEC_PER_SEC / rate,
		   SHORTEST_INTERVAL);
}

static int flush(struct recorder *recorder)
{
	struct session *session = recorder->session;
	struct error cause;

	if (!output_flush(&session->output, &cause))
		return 0;
	return error_set(&session->error, "%s%s", cause.text,
			 recorder->nanoseconds ?
				 "; the intervals before this one can be read" :
				 "");
}

/* Only a capture that holds an interval takes the place of the last one. */
static int flush_interval(struct recorder *recorder)
{
	output_claim(&recorder->session->output);
	return flush(recorder);
}

static void take_note(struct recorder *recorder,
		      const struct snapshot *interval)
{
	recorder->nanoseconds += interval->end - interval->start;
	for (size_t i = 0; i < interval->nr_rows; i++) {
		const struct row *row = &interval->rows[i];

		if ((row->flags & MEMNODE_ROW_F_OVERFLOW) &&
		    row->kind != MEMNODE_ROW_LIVE)
			recorder->overflowed[row->tracker] += row->amount.count;
	}
}

static int save_interval(struct recorder *recorder)
{
	struct session *session = recorder->session;
	struct snapshot interval = {}, held = {};
	struct error *error = &session->error;
	bool failed;

	session->live.held = &held;
	failed = live_next(&session->live, &interval, error);
	session_update_facts(session);
	failed = failed ||
		 writer_add(&recorder->writer, &interval, &held,
			    &session->facts, error) ||
		 flush_interval(recorder);
	session->live.held = NULL;
	if (!failed)
		take_note(recorder, &interval);
	snapshot_free(&interval);
	snapshot_free(&held);
	return failed ? -1 : 0;
}

static int save_intervals(struct recorder *recorder)
{
	struct session *session = recorder->session;
	uint64_t interval = session->options->interval ?:
				    default_interval(&session->facts.sampling);
	bool more;

	do {
		more = session_wait(session,
				    session_next_beat(session, interval));
		if (session->output.reader_left)
			return 0;
		if (save_interval(recorder))
			return -1;
	} while (more &&
		 recorder->writer.nr_intervals != session->options->count);

	writer_finish(&recorder->writer);
	return flush(recorder);
}

/* Now, while the workload can still be run again. */
static void warn_of_gaps(const struct recorder *recorder)
{
	const struct run_facts *facts = &recorder->session->facts;

	if (facts->bandwidth && facts->bandwidth->unavailable)
		complain("warning: --bandwidth is unavailable: %s",
			 facts->bandwidth->unavailable);
	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		if (facts->unavailable[i])
			complain("warning: --%s is unavailable: %s",
				 trackers[i].name, facts->unavailable[i]);
		if (recorder->overflowed[i])
			complain(
				"warning: tables were full, so %s counts of %s lack names; collect fewer keys with --by, or raise /sys/module/memnode/parameters/%s",
				format_count(recorder->overflowed[i]).text,
				trackers[i].unit,
				i == MEMNODE_TRACKER_ACCESS ?
					"access_rows" :
					rows_parameter(facts));
	}
}

static void sum_up(const struct recorder *recorder)
{
	const struct output *output = &recorder->session->output;
	uint64_t count = recorder->writer.nr_intervals;
	long size = ftell(output->stream);

	if (signals_stop_was_typed() && isatty(STDERR_FILENO))
		fputc('\n', stderr);
	warn_of_gaps(recorder);
	if (output->is_file && size > 0)
		complain("wrote %s: %.2f seconds in %s interval%s, %s",
			 output->name,
			 (double)recorder->nanoseconds / NSEC_PER_SEC,
			 format_count(count).text, count == 1 ? "" : "s",
			 format_bytes((uint64_t)size).text);
}

static int measure(struct session *session)
{
	const struct options *options = session->options;
	struct recorder recorder = { .session = session };
	int ret;

	if (!options->command && !options->duration && !options->count &&
	    isatty(STDERR_FILENO))
		complain("recording %s; press Ctrl-C to end", session->subject);

	start_capture(&recorder);
	ret = flush(&recorder) ?: save_intervals(&recorder);
	if (!ret)
		sum_up(&recorder);
	writer_free(&recorder.writer);
	return ret;
}

/* Whatever else is asked for, a plain report must work. */
static void choose_keys(struct query *query)
{
	bool all = !query->by.nr_keys;

	for (const struct key *key = all_keys; all && key->name; key++)
		key_list_add(&query->by, key);
	key_list_add(&query->by, key_find("site"));
	key_list_add(&query->by, key_find("cache"));
	key_list_add(&query->by, key_find("symbol"));
	query->columns = ALL_ASPECTS;
}

static int run(struct options *options)
{
	if (!options->output)
		options->output = DEFAULT_CAPTURE;
	if (!strcmp(options->output, "-") &&
	    (options->command || isatty(STDOUT_FILENO))) {
		complain(
			"%s; name a file with -o",
			options->command ?
				"the command's output would mix with the capture" :
				"a capture is not for a terminal");
		return EXIT_USAGE;
	}
	options->records = true;
	options->keeps_names = true;
	options->every_key = !options->query.by.nr_keys;
	choose_keys(&options->query);
	return session_run(options, ALL_ROWS, measure);
}

const struct command record_command = {
	.name = "record",
	.arguments = "[-o FILE] [OPTIONS] [-- COMMAND [ARGUMENT...]]",
	.summary = "save a capture, to be read on any machine",
	.description =
		"Track as stat does, and save each interval with every key to FILE, by default\n" DEFAULT_CAPTURE
		". Only its owner can read it, and an existing one is kept as\n"
		"FILE.old. report, layout, lines and diff read it.",
	.option_groups = OPTIONS_MEASURE | OPTIONS_SCOPE | OPTIONS_INTERVAL |
			 OPTIONS_RECORD | OPTIONS_BANDWIDTH | OPTIONS_OUTPUT,
	.refused_flags = (const char *const[]){ "json", NULL },
	.run = run,
};
