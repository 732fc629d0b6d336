// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "cmd/session.h"
#include "cmd/signals.h"
#include "os/cgroup.h"
#include "source/module/removed_cgroups.h"
#include "util/replacement.h"
#include "output/prometheus.h"

/* A command runs once, so there is one of these. */
static struct export
{
	struct metrics metrics;
	const char *path; /* to replace, or NULL to write to a stream */
	bool failing; /* the last write did */
}
export;

static int choose_dimensions(struct query *query, struct error *error)
{
	struct key_list *by = &query->by;
	bool named = by->nr_keys;

	for (enum dimension i = 0; i < NR_DIMENSIONS; i++) {
		if (!named)
			key_list_add(by, dimension_key(i));
		if (key_list_has(by, dimension_key(i)))
			export.metrics.dimensions |= BIT(i);
	}
	if ((size_t)__builtin_popcount(export.metrics.dimensions) < by->nr_keys)
		return error_set(
			error,
			"export has the keys cgroup, cache and site only; use stat or watch for others");
	return 0;
}

static bool takes_a_hold(const struct options *options)
{
	return options->interval || options->duration || options->command;
}

static int check_usage(struct options *options, struct error *error)
{
	const struct sampling_request *sampling = &options->sampling;

	if (options->top_given && options->query.top > MAX_METRIC_NAMES)
		return error_set(
			error,
			"export takes a --top of at most %d, to bound its series",
			MAX_METRIC_NAMES);
	if (options->count && !options->interval)
		return error_set(error, "--count needs --interval");
	if (options_check_access_flags(options, error))
		return -1;
	if (!takes_a_hold(options) &&
	    (options->scope.kind != SCOPE_SYSTEM || sampling->named ||
	     sampling->frequency || sampling->load_latency))
		return error_set(
			error,
			"a scope or a way of sampling needs --interval, --duration or a command");
	return choose_dimensions(&options->query, error);
}

/* Fails now, rather than after an interval or a command. */
static int choose_output(struct options *options, struct error *error)
{
	const char *path = options->output;
	struct replacement trial;

	if (!path || !strcmp(path, "-") || !is_replaceable(path))
		return 0;
	if (output_spare_capture(path, error) ||
	    replacement_begin(&trial, path, REPLACE_ALIKE, error))
		return -1;
	replacement_abandon(&trial);
	export.path = path;
	options->output = "/dev/null";
	return 0;
}

static int publish(struct output *output, const struct status *status,
		   const char *source, struct error *error)
{
	struct replacement file;

	if (!export.path) {
		prometheus_write(output->stream, &export.metrics, status,
				 source);
		return output_flush(output, error);
	}
	if (replacement_begin(&file, export.path, REPLACE_ALIKE, error))
		return -1;
	prometheus_write(file.stream, &export.metrics, status, source);
	return replacement_commit(&file, error);
}

/*
 * The module folds a removed cgroup's rows in several steps, so the next export
 * could find less of it. That cannot happen to a total that is only read once.
 */
static int add_standing(struct live *live, bool read_once, struct error *error)
{
	struct snapshot snapshot = {};
	int ret = live_read_standing(live, &snapshot, error);

	if (!ret && !read_once && (export.metrics.dimensions & BIT(BY_CGROUP)))
		ret = mark_removed_cgroups(&snapshot, &live->names, error);
	if (!ret)
		metrics_add_standing(&export.metrics, &snapshot);
	snapshot_free(&snapshot);
	return ret;
}

static int lacks(const char *flag, const char *argument, struct error *error)
{
	return error_set(
		error,
		"tracking was started without --%s%s; start it with that, or export with --interval",
		flag, argument);
}

/* What `start` does not record is an error if it was asked for by name. */
static int fit_to_standing(const struct options *options, bool keys_given,
			   const struct status *status, struct error *error)
{
	struct metrics *metrics = &export.metrics;

	if (!status->standing.present)
		return error_set(
			error,
			"nothing is being tracked; run 'memnodectl start', or give --interval, --duration or a command");

	metrics->trackers = options->trackers_given ? options->query.trackers :
						      status->standing.trackers;
	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		if (metrics->trackers & ~status->standing.trackers & BIT(i))
			return lacks(trackers[i].name, "", error);
	}
	for (enum dimension i = 0; i < NR_DIMENSIONS; i++) {
		const struct key *key = dimension_key(i);

		if (!(key->needs & ~ACCESS_KEYS & ~status->standing.keys))
			continue;
		if (keys_given && (metrics->dimensions & BIT(i)))
			return lacks("by ", key->name, error);
		metrics->dimensions &= ~BIT(i);
	}
	metrics->has_reasons = status->standing.keys & MEMNODE_KEY_REASON;
	return 0;
}

static int export_standing(const struct options *options, bool keys_given,
			   struct error *error)
{
	struct output output = {};
	struct live live = {};
	struct error ignored;
	int ret;

	signals_catch();
	ret = output_open(&output, options->output, stdout, error) ||
	      live_open(&live, error) ||
	      fit_to_standing(options, keys_given, &live.status, error) ||
	      add_standing(&live, false, error) ||
	      publish(&output, &live.status, NULL, error);
	output_close(&output, &ignored);
	live_close(&live);
	return ret;
}

/* Before the hold is taken, so that nothing counts twice. */
static int seed(const struct options *options, struct error *error)
{
	struct live live = {};
	int ret;

	if (!options->interval || options->scope.kind != SCOPE_SYSTEM)
		return 0;
	ret = live_open(&live, error);
	if (!ret && live.status.standing.present)
		ret = add_standing(&live, true, error);
	live_close(&live);
	return ret;
}

static int add_window(struct session *session)
{
	struct snapshot snapshot = {};
	int ret = live_next(&session->live, &snapshot, &session->error);

	if (!ret)
		metrics_add_window(&export.metrics, &snapshot);
	snapshot_free(&snapshot);
	return ret;
}

/* The session's own status is from before its hold took any memory. */
static int publish_window(struct session *session)
{
	const char *source = NULL;
	struct live now = {};
	int ret;

	if (export.metrics.trackers & TRACK_ACCESS)
		source = source_name(session->facts.sampling.source);
	if (session->nr_reports++)
		fputc('\n', session->output.stream);
	ret = live_open(&now, &session->error) ||
	      publish(&session->output, &now.status, source, &session->error);
	live_close(&now);
	return ret;
}

static void drop_unavailable(const struct run_facts *facts)
{
	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		if (!facts->unavailable[i])
			continue;
		complain("going on without %s: %s", trackers[i].name,
			 facts->unavailable[i]);
		export.metrics.trackers &= ~BIT(i);
	}
}

/* A full disk may pass, and to exit would lose the counters. */
static void note_write(const struct session *session, bool failed)
{
	if (failed && !export.failing)
		complain("%s; trying again at each interval",
			 session->error.text);
	else if (!failed && export.failing)
		complain("%s is up to date again", export.path);
	export.failing = failed;
}

static int measure(struct session *session)
{
	const struct options *options = session->options;

	drop_unavailable(&session->facts);
	for (;;) {
		uint64_t deadline =
			options->interval ?
				session_next_beat(session, options->interval) :
				NO_DEADLINE;
		bool more = session_wait(session, deadline), failed;

		if (session->output.reader_left)
			return 0;
		if (add_window(session))
			return -1;
		failed = publish_window(session);
		if (!more || session->nr_reports == options->count ||
		    (failed && !export.path))
			return failed ? -1 : 0;
		note_write(session, failed);
	}
}

static int fail(const struct error *error, int status)
{
	complain("%s", error->text);
	return status;
}

static void warn_of_cgroup_v1(void)
{
	const char *problem = export.metrics.dimensions & BIT(BY_CGROUP) ?
				      cgroup_v1_problem() :
				      NULL;

	if (problem)
		complain("warning: %s", problem);
}

static int dispatch(struct options *options)
{
	bool keys_given = options->query.by.nr_keys;
	struct error error;

	if (check_usage(options, &error))
		return fail(&error, EXIT_USAGE);
	if (choose_output(options, &error))
		return fail(&error, EXIT_FAILURE);
	warn_of_cgroup_v1();
	if (!takes_a_hold(options))
		return export_standing(options, keys_given, &error) ?
			       fail(&error, EXIT_FAILURE) :
			       EXIT_SUCCESS;

	if (!options->query.trackers)
		options->query.trackers = TRACK_ALLOC;
	options->exports = true;
	export.metrics.trackers = options->query.trackers;
	export.metrics.has_reasons = true;
	if (seed(options, &error))
		return fail(&error, EXIT_FAILURE);
	return session_run(options, 0, measure);
}

static int run(struct options *options)
{
	int status;

	export.metrics.top = options->top_given ? options->query.top :
						  DEFAULT_METRIC_NAMES;
	status = dispatch(options);
	metrics_free(&export.metrics);
	return status;
}

const struct command export_command = {
	.name = "export",
	.arguments = "[OPTIONS] [-- COMMAND [ARGUMENT...]]",
	.summary = "metrics for Prometheus",
	.description =
		"Print the totals since 'memnodectl start' in Prometheus's text format. With\n"
		"--interval, --duration or COMMAND, track pages and slab objects itself, and\n"
		"accesses with --access. FILE is replaced atomically, for node_exporter.",
	.option_groups = OPTIONS_MEASURE | OPTIONS_SCOPE | OPTIONS_EXPORT |
			 OPTIONS_OUTPUT,
	.refused_flags = (const char *const[]){ "json", NULL },
	.measure_title = ACCESS_ON_REQUEST,
	.run = run,
};
