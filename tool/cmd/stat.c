// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cmd/session.h"
#include "cmd/signals.h"

#define TEXT_ROWS 20

int stat_measure(struct session *session)
{
	const struct options *options = session->options;
	bool open_ended = !options->command && !options->duration;

	/* What is allocated now needs no waiting for. */
	if (open_ended && options->query.live &&
	    session->live.status.standing.present)
		return session_report(session);

	if (open_ended && isatty(STDERR_FILENO))
		complain("tracking %s; press Ctrl-C for the report",
			 session->subject);

	session_wait(session, NO_DEADLINE);

	/* Leave the terminal's "^C" on a line of its own. */
	if (signals_stop_was_typed() && isatty(fileno(session->output.stream)))
		fputc('\n', session->output.stream);
	return session_report(session);
}

static int run(struct options *options)
{
	return session_run(options, TEXT_ROWS, stat_measure);
}

const struct command stat_command = {
	.name = "stat",
	.arguments = "[OPTIONS] [-- COMMAND [ARGUMENT...]]",
	.summary =
		"one report over a command's life, a duration or until Ctrl-C",
	.description =
		"Track until COMMAND exits, --duration is over or Ctrl-C is pressed, then report.\n"
		"With COMMAND, the report goes to standard error and its exit status is kept.",
	.option_groups = SESSION_OPTIONS | OPTIONS_FORMAT | OPTIONS_LIVE |
			 OPTIONS_BANDWIDTH,
	.run = run,
};
