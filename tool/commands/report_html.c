// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "commands/output.h"
#include "commands/replay.h"
#include "commands/report_html.h"
#include "util/alloc.h"
#include "views/html.h"

#define EVERY_KEY UINT32_MAX

struct page {
	struct names names;
	struct replay replay;
	struct timeline timeline;
	struct output output;
};

static void add_interval(const struct snapshot *interval,
			 __attribute__((unused)) const struct run_facts *facts,
			 void *context)
{
	struct page *page = context;

	timeline_add(&page->timeline, interval, &page->replay.query);
}

static int check_usage(const struct options *options, struct error *error)
{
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

static int write_page(struct page *page, const struct options *options,
		      struct error *error)
{
	const char *capture = options->input ? options->input : DEFAULT_CAPTURE;
	struct replay *replay = &page->replay;
	struct report *report;

	replay->names = &page->names;
	replay->visitor = (struct interval_visitor){ add_interval, page };
	replay->extra_keys = EVERY_KEY;
	if (replay_check_output(capture, options->output, error) ||
	    output_open(&page->output, options->output, stdout, error) ||
	    replay_load(replay, capture, options, error) ||
	    output_claim(&page->output, error))
		return -1;

	report = replay_report(replay);
	html_report(page->output.stream, report, &page->timeline);
	report_free(report);
	return output_close(&page->output, error);
}

int report_html(struct options *options)
{
	int status = EXIT_SUCCESS;
	struct error error;
	struct page *page;

	if (!options->top_given)
		options->query.top = DEFAULT_HTML_ROWS;
	if (check_usage(options, &error)) {
		complain("%s", error.text);
		return EXIT_USAGE;
	}

	page = xzalloc(1, sizeof(*page));
	if (write_page(page, options, &error)) {
		complain("%s", error.text);
		status = EXIT_FAILURE;
	}
	output_close(&page->output, &error);
	replay_free(&page->replay);
	names_free(&page->names);
	free(page);
	return status;
}
