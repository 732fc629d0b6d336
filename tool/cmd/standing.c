// SPDX-License-Identifier: GPL-2.0
/* start and stop: tracking that lasts without the tool. */
#include <stdlib.h>

#include "cmd/options.h"
#include "source/module/live.h"
#include "source/module/sampler.h"
#include "output/text/text.h"

#define DEFAULT_KEYS \
	(MEMNODE_KEY_SITE | MEMNODE_KEY_PROCESS | MEMNODE_KEY_CGROUP)

static int check_usage(const struct options *options, struct error *error)
{
	const struct key_list *by = &options->query.by;

	if (options->command)
		return error_set(
			error, "start runs no command; 'memnodectl stat' does");
	for (size_t i = 0; i < by->nr_keys; i++) {
		if (!(by->keys[i]->trackers & TRACK_ALLOC))
			return error_set(
				error,
				"start counts accesses by node alone, so it has no key %s; use watch, record or export",
				by->keys[i]->name);
	}
	return options_check_access_flags(options, error);
}

static struct hold hold_of(const struct options *options)
{
	const struct query *query = &options->query;
	uint32_t keys = query->by.nr_keys ? query->by.needs : DEFAULT_KEYS;

	return (struct hold){
		.trackers = query->trackers ? query->trackers : TRACK_ALLOC,
		.keys = (keys & ~ACCESS_KEYS) | MEMNODE_KEY_REASON,
		.scope = &options->scope,
	};
}

/* To ask for what is there already is no failure. */
static int check_standing(const struct standing *standing,
			  const struct hold *hold, struct error *error)
{
	char *flags;

	if (standing->trackers == hold->trackers &&
	    standing->keys == hold->keys && !(hold->trackers & TRACK_ACCESS) &&
	    !standing->scoped && hold->scope->kind == SCOPE_SYSTEM) {
		complain("already started; its counts go on");
		return 0;
	}
	flags = text_standing(standing);
	error_set(
		error,
		"already started with %s; 'memnodectl stop' ends that and drops its counts",
		flags);
	free(flags);
	return -1;
}

static int start(struct options *options, struct live *live,
		 struct error *error)
{
	const struct hold hold = hold_of(options);
	struct sampling sampling = {};
	uint32_t rows;

	if (sampler_check_frequency(&options->sampling, error) ||
	    scope_resolve(&options->scope, error) || live_open(live, error))
		return -1;
	if (live->status.standing.present)
		return check_standing(&live->status.standing, &hold, error);

	if (module_hold(&live->module, &hold, error))
		return -1;
	if ((hold.trackers & TRACK_ACCESS) &&
	    sampler_start(&live->module, &live->status, &options->sampling,
			  &live->names.atoms, &sampling, &rows, error))
		return -1;
	return module_tell(&live->module, MEMNODE_CMD_DETACH, error);
}

static int stop(struct live *live, struct error *error)
{
	if (live_open(live, error))
		return -1;
	if (!live->status.standing.present)
		return error_set(
			error,
			"nothing was started, so there is nothing to stop");
	live->module.standing = true;
	return module_tell(&live->module, MEMNODE_CMD_RELEASE, error);
}

static int finish(struct live *live, int result, const struct error *error)
{
	live_close(live);
	if (result)
		complain("%s", error->text);
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run_start(struct options *options)
{
	struct error error = {};
	struct live live = {};

	if (check_usage(options, &error)) {
		complain("%s", error.text);
		return EXIT_USAGE;
	}
	return finish(&live, start(options, &live, &error), &error);
}

static int run_stop(struct options *options __attribute__((unused)))
{
	struct error error = {};
	struct live live = {};

	return finish(&live, stop(&live, &error), &error);
}

const struct command start_command = {
	.name = "start",
	.arguments = "[OPTIONS]",
	.summary = "track from now on, without the tool",
	.measure_title = ACCESS_ON_REQUEST,
	.description =
		"Leave the module tracking until 'memnodectl stop', for 'stat --live' and\n"
		"'export' to read. The default is --pages --slab --by site,process,cgroup.",
	.option_groups = OPTIONS_MEASURE | OPTIONS_SCOPE | OPTIONS_START |
			 OPTIONS_OUTPUT,
	.refused_flags = (const char *const[]){ "duration", "json", "output",
						NULL },
	.run = run_start,
};

const struct command stop_command = {
	.name = "stop",
	.arguments = "",
	.summary = "end what start began",
	.description =
		"End the tracking that 'memnodectl start' or a module parameter began, and drop\n"
		"its counts. Other clients go on. To end another user's needs CAP_SYS_ADMIN.",
	.option_groups = OPTIONS_OUTPUT,
	.refused_flags = (const char *const[]){ "json", "output", NULL },
	.run = run_stop,
};
