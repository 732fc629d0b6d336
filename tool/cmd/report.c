// SPDX-License-Identifier: GPL-2.0
/* report: what stat would have printed, or a web page, from a capture. */
#include <stdlib.h>
#include <unistd.h>

#include "cmd/session.h"
#include "output/html/html.h"
#include "util/alloc.h"

#define TEXT_ROWS 20
#define EVERY_KEY UINT32_MAX

struct page {
	struct session session;
	struct timeline timeline;
};

static int check_usage(const struct options *options, struct error *error)
{
	if (!options->html)
		return 0;
	if (options->query.top > MAX_HTML_ROWS)
		return error_set(
			error,
			"--html takes a --top of at most %d; --csv and --json can give all rows",
			MAX_HTML_ROWS);
	if (options->query.columns)
		return error_set(
			error,
			"--html takes no --columns; use --by op, or the like");
	if (!options->output && isatty(STDOUT_FILENO))
		return error_set(
			error,
			"a web page is of no use on a terminal; add -o report.html");
	return 0;
}

static void add_interval(const struct snapshot *interval, void *context)
{
	struct page *page = context;

	timeline_add(&page->timeline, interval, &page->session.options->query);
}

static int print_page(struct loop *loop, struct window *window,
		      struct error *error)
{
	struct page *page = container_of(loop, struct page, session.loop);
	struct session *session = &page->session;
	struct report *report = report_new(
		&window->snapshot, &session->options->query, &window->facts);

	output_claim(&session->output);
	html_report(session->output.stream, report, &page->timeline);
	report_free(report);
	return output_flush(&session->output, error);
}

/* A page shows more than the query's rows: every key, and each interval. */
static int run_html(struct options *options)
{
	struct replay_request request = replay_request_for(options);
	struct page *page = xzalloc(1, sizeof(*page));
	struct session *session = &page->session;
	int ret;

	session->options = options;
	session->text_rows = DEFAULT_HTML_ROWS;
	request.visitor = (struct interval_visitor){ add_interval, page };
	request.extra_keys = EVERY_KEY;
	ret = session_open_replay(session, &request) ?:
		      session_loop(session, 0, print_page);
	ret = session_close(session, ret);
	free(page);
	return ret;
}

static int run(struct options *options)
{
	struct session session = { options, .text_rows = TEXT_ROWS };
	int ret;

	if (!options->input)
		options->input = DEFAULT_CAPTURE;
	if (options->html)
		return run_html(options);
	ret = session_open(&session) ?:
				       session_loop(&session, 0, session_report);
	return session_close(&session, ret);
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
			 OPTIONS_VERBOSE | OPTIONS_OUTPUT,
	.check = check_usage,
	.run = run,
};
