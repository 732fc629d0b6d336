// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cmd/options.h"
#include "cmd/output.h"
#include "source/module/live.h"
#include "source/resctrl/resctrl.h"
#include "source/module/sampler.h"
#include "os/sysfs.h"
#include "output/json/json.h"
#include "output/text/text.h"

static void survey_bandwidth(struct status *status, struct atoms *atoms)
{
	struct error problem;

	if (resctrl_check(&problem))
		status->bandwidth_problem = atom_text(atoms, problem.text);
}

/* The nodes are worth showing even if the module cannot be reached. */
static int show(const struct options *options, const struct topology *topology,
		struct output *output, struct error *error)
{
	struct live live = {};
	int ret = live_open(&live, error);
	const struct status *status = ret ? NULL : &live.status;
	struct screen screen;

	sampler_survey(SYSFS_ROOT, &live.status, &live.names.atoms);
	survey_bandwidth(&live.status, &live.names.atoms);
	output_claim(output);
	if (options->json) {
		json_status(output->stream, topology, status, error->text);
	} else {
		screen_init(&screen, output->stream);
		text_status(&screen, topology, status);
	}
	live_close(&live);
	return ret;
}

static int run(struct options *options)
{
	struct topology topology = {};
	struct output output = {};
	struct error error = {};
	int ret;

	ret = sysfs_read_topology(SYSFS_ROOT, &topology, &error);
	if (!ret)
		ret = output_open(&output, options->output, stdout, &error);
	if (!ret)
		ret = show(options, &topology, &output, &error);
	if (output_close(&output, &error))
		ret = -1;
	topology_free(&topology);

	if (ret)
		complain("%s", error.text);
	return ret ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command status_command = {
	.name = "status",
	.arguments = "[OPTIONS]",
	.summary = "the nodes, the module and what it can see; the default",
	.description =
		"Show the nodes, the module's release, clients, memory and parameters, which\n"
		"allocation paths this kernel lets it see, and how accesses can be sampled.",
	.option_groups = OPTIONS_OUTPUT,
	.run = run,
};
