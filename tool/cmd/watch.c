// SPDX-License-Identifier: GPL-2.0
#include "cmd/session.h"
#include "cmd/signals.h"
#include "cmd/watch_screen.h"

#define TEXT_ROWS 10

static int measure(struct session *session)
{
	const struct options *options = session->options;
	uint64_t interval = options->interval ? options->interval :
						NSEC_PER_SEC;
	bool more;

	do {
		more = session_wait(session,
				    session_next_beat(session, interval));
		if (session->output.reader_left)
			break;
		if (session_report(session))
			return -1;
	} while (more && session->nr_reports != options->count);
	return 0;
}

static int run(struct options *options)
{
	if (watch_screen_fits(options))
		return watch_screen_run(options, TEXT_ROWS);
	options->query.terse_findings = true;
	return session_run(options, TEXT_ROWS, measure);
}

const struct command watch_command = {
	.name = "watch",
	.alias = "top",
	.arguments = "[OPTIONS] [-- COMMAND [ARGUMENT...]]",
	.summary = "a live screen, or a report for each interval",
	.description =
		"Report on each interval until COMMAND exits, --count or --duration is reached,\n"
		"or Ctrl-C is pressed. On a terminal this is a full screen, where ? lists the\n"
		"keys. On a pipe or with '-o -' it is a block of text, and with --json a line.",
	.option_groups = SESSION_OPTIONS | OPTIONS_FORMAT | OPTIONS_INTERVAL |
			 OPTIONS_LIVE | OPTIONS_BANDWIDTH,
	.run = run,
};
