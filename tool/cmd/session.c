// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "cmd/live_view.h"
#include "cmd/print.h"
#include "cmd/session.h"
#include "cmd/signals.h"
#include "source/module/sampler.h"
#include "os/sysfs.h"
#include "util/alloc.h"

#define TOO_OLD(what) \
	"the module, release %s, is too old for " what "; " UPGRADE_MODULE

static int check_nodes(const struct query *query, struct error *error)
{
	struct topology topology = {};
	int ret = sysfs_read_topology(SYSFS_ROOT, &topology, error);
	char *online = NULL;

	for (size_t i = 0; i < topology.nr_nodes; i++)
		xappend(&online, ", ", "%d", topology.nodes[i].id);
	for (int id = 0; !ret && id < MAX_NODES; id++) {
		if (node_set_has(&query->nodes, id) &&
		    !topology_find(&topology, id))
			ret = error_set(
				error,
				"there is no node %d; this machine has %s", id,
				online);
	}
	free(online);
	topology_free(&topology);
	return ret;
}

/* What the module lacks is an error if it was asked for by name. */
static int choose_trackers(struct session *session, struct hold *hold)
{
	const struct status *status = &session->live.status;
	struct query *query = &session->options->query;
	bool named = session->options->trackers_given;

	if (!query->trackers)
		query->trackers = TRACK_ALL;
	hold->trackers = query_tracks(query) & status->trackers;
	hold->hidden = hold->trackers & ~query->trackers;

	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		if (!(query->trackers & ~status->trackers & BIT(i)))
			continue;
		if (named || !hold->trackers)
			return error_set(&session->error, TOO_OLD("--%s"),
					 status->version, trackers[i].name);
		session->facts.unavailable[i] = TRACKER_MISSING;
	}
	return 0;
}

static int choose_keys(struct session *session, struct hold *hold)
{
	const struct status *status = &session->live.status;

	hold->keys |= query_needs(&session->options->query) |
		      query_wants(&session->options->query);
	if (!(hold->trackers & TRACK_ACCESS))
		hold->keys &= ~ACCESS_KEYS;
	for (const struct key *key = all_keys; key->name; key++) {
		if (key->needs & hold->keys & ~status->keys)
			return error_set(&session->error, TOO_OLD("the key %s"),
					 status->version, key->name);
	}
	return 0;
}

static void apply_defaults(struct options *options, size_t text_rows)
{
	enum scope_kind kind = options->scope.kind;

	if (!options->top_given)
		options->query.top = prints_text(options) ? text_rows :
							    ALL_ROWS;

	/*
	 * Recording owners takes rows for every process, which over a whole
	 * system or service would soon fill the tables.
	 */
	options->query.moves_by_process = prints_text(options) &&
					  !options->query.by.nr_keys &&
					  kind != SCOPE_SYSTEM &&
					  kind != SCOPE_CGROUP;
}

static int open_output(struct session *session)
{
	const struct options *options = session->options;

	if (options->records)
		return output_open_capture(&session->output, options->output,
					   &session->error);
	return output_open(&session->output, options->output,
			   options->command ? stderr : stdout, &session->error);
}

/* Everything that can be found wrong without starting anything. */
static int prepare(struct session *session, struct hold *hold)
{
	struct options *options = session->options;
	struct error *error = &session->error;

	if (options->command &&
	    child_find(&session->child, options->command, error))
		return -1;
	if (check_nodes(&options->query, error) ||
	    sampler_check_frequency(&options->sampling, error) ||
	    scope_resolve(&options->scope, error) || open_output(session))
		return -1;

	signals_catch();
	if (live_open(&session->live, error) ||
	    (options->query.live &&
	     live_view_plan(options, &session->live.status.standing, hold,
			    error)) ||
	    choose_trackers(session, hold))
		return -1;
	return choose_keys(session, hold);
}

/* With nothing left to measure, say so in a report, and run no command. */
static int check_feed(struct session *session)
{
	const struct feed *feed = &session->live.feed;

	session->facts.sampling = feed->sampling;
	if (!feed->unavailable)
		return 0;

	session->facts.unavailable[MEMNODE_TRACKER_ACCESS] = feed->unavailable;
	if (session->options->query.trackers != TRACK_ACCESS ||
	    session->options->bandwidth)
		return 0;
	if (!session->options->records && !session->options->exports &&
	    session_report(session))
		return -1;
	return error_set(&session->error, "accesses are unavailable: %s",
			 feed->unavailable);
}

static int start(struct session *session)
{
	struct options *options = session->options;
	struct scope *scope = &options->scope;
	struct error *error = &session->error;
	struct hold hold = { .scope = scope,
			     .sampling = &options->sampling,
			     .all_live = options->exports,
			     .prune_names = !options->keeps_names };

	if (prepare(session, &hold) ||
	    (options->command && child_fork(&session->child, error)))
		return -1;
	if (scope->kind == SCOPE_COMMAND)
		*array_push(scope->ids, scope->nr_ids) = session->child.pid;

	session->subject = scope_describe(
		scope, options->command ? options->command[0] : NULL);
	session->facts.subject = session->subject;
	session->facts.scoped = scope->kind != SCOPE_SYSTEM;

	if (signals_stop() || live_start(&session->live, &hold, error) ||
	    check_feed(session))
		return -1;
	if (options->bandwidth)
		session->monitor = monitor_open(
			scope, !options->every_key &&
				       key_list_has(&options->query.by,
						    key_find("thread")));
	session->start = monotonic_now();
	session->end = options->duration ? session->start + options->duration :
					   NO_DEADLINE;

	if (options->command &&
	    (signals_stop() || child_release(&session->child, error)))
		return -1;
	monitor_follow(session->monitor);
	return 0;
}

static bool is_over(struct session *session)
{
	return signals_stop() || child_has_exited(&session->child) ||
	       session->output.reader_left || monotonic_now() >= session->end;
}

bool session_wait(struct session *session, uint64_t deadline)
{
	int output = deadline == NO_DEADLINE ? -1 :
					       fileno(session->output.stream);

	while (!is_over(session)) {
		struct pollfd fds[] = {
			{ .fd = live_fd(&session->live), .events = POLLIN },
			{ .fd = output },
		};
		uint64_t wake;

		if (monotonic_now() >= deadline)
			return true;
		wake = monitor_follow(session->monitor);
		signals_poll(fds, ARRAY_SIZE(fds),
			     MIN(wake, MIN(deadline, session->end)));
		if (fds[0].revents)
			live_update(&session->live);
		if (fds[1].revents)
			session->output.reader_left = true;
	}
	return false;
}

uint64_t session_next_beat(const struct session *session, uint64_t interval)
{
	uint64_t beats = (monotonic_now() - session->start) / interval;

	return session->start + (beats + 1) * interval;
}

void session_update_facts(struct session *session)
{
	session->facts.cgroup_removed =
		scope_was_removed(&session->options->scope);
	if (!session->monitor)
		return;
	bandwidth_free(&session->bandwidth);
	monitor_next(session->monitor, &session->bandwidth);
	session->facts.bandwidth = &session->bandwidth;
}

int session_report(struct session *session)
{
	struct snapshot snapshot = {};
	int ret = live_next(&session->live, &snapshot, &session->error);
	const char *layout = session->options->query.layout;

	if (!ret && layout && session->live.types)
		session->facts.layout_type = type_resolver_find(
			session->live.types, &snapshot, layout);
	session_update_facts(session);
	if (session->monitor)
		bandwidth_finish(&session->bandwidth, &session->options->query);
	if (!ret) {
		struct report *report = report_new(
			&snapshot, &session->options->query, &session->facts);

		output_claim(&session->output);
		report_print(session->output.stream, report, session->options,
			     !session->nr_reports);
		ret = output_flush(&session->output, &session->error);
		session->nr_reports++;
		report_free(report);
	}
	snapshot_free(&snapshot);
	return ret;
}

/* Returns the exit status, having said what went wrong. */
static int start_and_measure(struct session *session,
			     int (*measure)(struct session *session))
{
	if (!start(session)) {
		if (!measure(session) &&
		    !output_close(&session->output, &session->error))
			return EXIT_SUCCESS;
	} else if (signals_stop()) {
		complain("interrupted before tracking began");
		return EXIT_SIGNAL(signals_stop());
	}
	complain("%s", session->error.text);
	return EXIT_FAILURE;
}

int session_run(struct options *options, size_t text_rows,
		int (*measure)(struct session *session))
{
	struct session session = { .options = options };
	int status, command_status;

	apply_defaults(options, text_rows);
	status = start_and_measure(&session, measure);

	output_close(&session.output, &session.error);
	live_close(&session.live);
	monitor_close(session.monitor);
	bandwidth_free(&session.bandwidth);
	command_status = child_finish(&session.child);
	free(session.subject);
	return status ? status : command_status;
}
