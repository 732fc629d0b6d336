// SPDX-License-Identifier: GPL-2.0
#include "cmd/replay.h"
#include "cmd/report_html.h"

#define TEXT_ROWS 20

static int run(struct options *options)
{
	return options->html ? report_html(options) :
			       replay_run(options, TEXT_ROWS);
}

const struct command report_command = {
	.name = "report",
	.arguments = "[-i FILE] [OPTIONS]",
	.summary = "stat's report, from a capture",
	.description =
		"Report on a capture that record made, as stat would have. This works on any\n"
		"machine, and needs neither root, the module nor the programs that ran.",
	.option_groups = OPTIONS_INPUT | OPTIONS_PARTS | OPTIONS_BANDWIDTH |
			 OPTIONS_QUERY | OPTIONS_PAGE | OPTIONS_FORMAT |
			 OPTIONS_OUTPUT,
	.run = run,
};
