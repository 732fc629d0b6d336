// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/live_view.h"
#include "cmd/output.h"
#include "cmd/print.h"
#include "cmd/replay.h"
#include "resolve/types/resolver.h"
#include "util/alloc.h"

static int lacks_tracker(const struct reader *reader, uint32_t wanted,
			 const char *key, struct error *error)
{
	const char *flag = trackers[__builtin_ctz(wanted)].name;

	if (key)
		return error_set(
			error,
			"%s was recorded without --%s, which the key %s needs",
			reader->name, flag, key);
	return error_set(error, "%s was recorded without --%s", reader->name,
			 flag);
}

static int choose_trackers(struct replay *replay, const struct options *options,
			   struct error *error)
{
	const struct reader *reader = &replay->reader;
	uint32_t recorded = reader->run.recording.trackers;
	struct query *query = &replay->query;
	uint32_t wanted = query->trackers ?: TRACK_ALL;

	if (query->live) {
		wanted &= TRACK_ALLOC;
		if (!query->by.nr_keys)
			live_view_default_keys(&query->by,
					       reader->run.recording.keys);
	}
	query->trackers = wanted & recorded;
	if (!query->trackers || (options->trackers_given && wanted & ~recorded))
		return lacks_tracker(reader, wanted & ~recorded, NULL, error);

	for (size_t i = 0; i < query->by.nr_keys; i++) {
		const struct key *key = query->by.keys[i];

		if (!(key->trackers & recorded))
			return lacks_tracker(reader, key->trackers, key->name,
					     error);
	}
	return 0;
}

/* A finer key tells the coarser ones. */
static uint32_t known_keys(uint32_t keys)
{
	if (keys & MEMNODE_KEY_DATUM)
		keys |= MEMNODE_KEY_LINE;
	if (keys & MEMNODE_KEY_LINE)
		keys |= MEMNODE_KEY_PAGE;
	if (keys & MEMNODE_KEY_FREE_STACK)
		keys |= MEMNODE_KEY_FREE_SITE;
	return keys;
}

static int check_keys(const struct reader *reader, uint32_t needs,
		      struct error *error)
{
	uint32_t lacking = needs & ~known_keys(reader->run.recording.keys);
	char *names = NULL;

	for (const struct key *key = all_keys; key->name; key++) {
		if (key->needs & lacking)
			xappend(&names, ",", "%s", key->name);
		lacking &= ~key->needs;
	}
	if (!names)
		return 0;
	error_set(
		error,
		"%s was recorded without %s; add that to record's --by, or record without --by",
		reader->name, names);
	free(names);
	return -1;
}

/* A node may have come and gone, so the rows have a say. */
static int check_nodes(const struct replay *replay, struct error *error)
{
	const struct snapshot *snapshot = &replay->snapshot;
	char *known = NULL;
	struct axis axis = {};
	int ret = 0;

	axis_find(&axis, snapshot);
	for (size_t i = 0; i < axis.count; i++)
		xappend(&known, ", ", "%d", axis.ids[i]);
	for (int id = 0; !ret && id < MAX_NODES; id++) {
		if (node_set_has(&replay->query.nodes, id) &&
		    axis.ids[axis.index[id]] != id)
			ret = error_set(error, "%s has no node %d; it has %s",
					replay->reader.name, id, known);
	}
	free(known);
	return ret;
}

static int find_layout(struct replay *replay, struct error *error)
{
	struct run_facts *facts = &replay->reader.run.facts;
	const char *name = replay->query.layout;

	if (!name || facts->unavailable[MEMNODE_TRACKER_ACCESS])
		return 0;
	facts->layout_type = type_most_sampled(&replay->snapshot, name) ?:
				     reader_find_type(&replay->reader, name);
	if (facts->layout_type)
		return 0;
	return error_set(
		error,
		"no sample in %s fell in a struct or union '%s'; 'memnodectl report --access --by type' lists the sampled types",
		replay->reader.name, name);
}

/* It is of the whole scope, so only a report of everything has it unasked. */
static int choose_bandwidth(struct replay *replay,
			    const struct options *options,
			    struct selection *selection, struct error *error)
{
	bool recorded = replay->reader.run.recording.has_bandwidth;

	if (options->bandwidth && !recorded)
		return error_set(error, "%s was recorded without --bandwidth",
				 replay->reader.name);
	if (options->bandwidth && options->scope_given)
		return error_set(
			error,
			"--bandwidth is of the scope that was recorded, so it takes no -p, -t or -G");
	if (options->bandwidth ||
	    (recorded && !options->trackers_given && !options->scope_given &&
	     !options->html && !options->query.live && !options->query.layout &&
	     !options->query.lines && !query_filters_names(&options->query)))
		selection->bandwidth = &replay->bandwidth;
	return 0;
}

static void narrow_subject(struct replay *replay, struct scope owners)
{
	struct run_facts *facts = &replay->reader.run.facts;
	char *subject;

	if (owners.kind == SCOPE_SYSTEM)
		return;
	owners.no_children = true;
	subject = scope_describe(&owners, NULL);
	xappend(&subject, " ", "within %s", facts->subject);
	facts->subject = atom_text(&replay->names->atoms, subject);
	free(subject);
}

int replay_load_stream(struct replay *replay, FILE *stream, const char *name,
		       const struct options *options, struct error *error)
{
	static const struct scope everyone = { .kind = SCOPE_SYSTEM };
	const struct recording *recording = &replay->reader.run.recording;
	struct query *query = &replay->query;
	struct selection selection = {
		.time = options->time,
		.owners = options->scope_given ? &options->scope : &everyone,
		.query = query,
	};

	*query = options->query;
	if (reader_open(&replay->reader, stream, name, replay->names, error) ||
	    choose_trackers(replay, options, error) ||
	    choose_bandwidth(replay, options, &selection, error) ||
	    check_keys(&replay->reader,
		       query_needs(query) | owners_need(selection.owners),
		       error))
		return -1;

	selection.keys = query_needs(query) | query_wants(query) |
			 replay->extra_keys;
	query->moves_by_process = prints_text(options) && !query->live &&
				  !query->by.nr_keys && recording->of_tasks &&
				  (recording->keys & MEMNODE_KEY_PROCESS);
	if (capture_merge(&replay->reader, &selection, replay->visitor,
			  &replay->snapshot, error) ||
	    owners_check(selection.owners, &replay->reader, error) ||
	    check_nodes(replay, error))
		return -1;

	if (selection.bandwidth) {
		bandwidth_finish(selection.bandwidth, query);
		replay->reader.run.facts.bandwidth = selection.bandwidth;
	}
	if (options->scope_given)
		narrow_subject(replay, *selection.owners);
	return find_layout(replay, error);
}

int replay_load(struct replay *replay, const char *path,
		const struct options *options, struct error *error)
{
	FILE *stream;
	int ret;

	if (!strcmp(path, "-")) {
		if (isatty(STDIN_FILENO))
			return error_set(
				error,
				"standard input is a terminal; name a capture");
		return replay_load_stream(replay, stdin, "standard input",
					  options, error);
	}

	stream = fopen(path, "re");
	if (!stream && errno == ENOENT)
		return error_set(
			error,
			"there is no file %s; 'memnodectl record' makes a capture",
			path);
	if (!stream && errno == EACCES)
		return error_set(
			error,
			"no permission to read %s; a capture is private to whoever recorded it, until they chown or chmod it",
			path);
	if (!stream)
		return error_system(error, errno, "cannot read %s", path);

	ret = replay_load_stream(replay, stream, path, options, error);
	fclose(stream);
	return ret;
}

void replay_free(struct replay *replay)
{
	snapshot_free(&replay->snapshot);
	bandwidth_free(&replay->bandwidth);
	reader_close(&replay->reader);
}

struct report *replay_report(struct replay *replay)
{
	return report_new(&replay->snapshot, &replay->query,
			  &replay->reader.run.facts);
}

static int load_and_print(struct replay *replay, struct output *output,
			  const struct options *options, replay_printer *print,
			  struct error *error)
{
	const char *path = options->input ?: DEFAULT_CAPTURE;
	struct report *report;

	if (output_open(output, options->output, stdout, error) ||
	    replay_load(replay, path, options, error))
		return -1;

	report = replay_report(replay);
	output_claim(output);
	print(output->stream, report, replay, options);
	report_free(report);
	return output_close(output, error);
}

int replay_print(struct replay *replay, const struct options *options,
		 replay_printer *print)
{
	struct names *names = replay->names;
	struct output output = {};
	struct error error;
	int ret = load_and_print(replay, &output, options, print, &error);

	if (ret)
		complain("%s", error.text);
	output_close(&output, &error);
	replay_free(replay);
	names_free(names);
	return ret ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void print_as_stat(FILE *stream, const struct report *report,
			  __attribute__((unused)) const struct replay *replay,
			  const struct options *options)
{
	report_print(stream, report, options, true);
}

int replay_run(struct options *options, size_t text_rows)
{
	struct names names = {};
	struct replay replay = { .names = &names };

	if (!options->top_given)
		options->query.top = prints_text(options) ? text_rows :
							    ALL_ROWS;
	return replay_print(&replay, options, print_as_stat);
}
