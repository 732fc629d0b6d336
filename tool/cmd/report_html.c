// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "cmd/replay.h"
#include "cmd/report_html.h"
#include "util/alloc.h"
#include "output/html/html.h"

#define EVERY_KEY UINT32_MAX

struct page {
	struct names names;
	struct replay replay;
	struct timeline timeline;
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

static void print_page(FILE *stream, const struct report *report,
		       const struct replay *replay,
		       __attribute__((unused)) const struct options *options)
{
	const struct page *page = replay->visitor.context;

	html_report(stream, report, &page->timeline);
}

int report_html(struct options *options)
{
	struct error error;
	struct page *page;
	int status;

	if (!options->top_given)
		options->query.top = DEFAULT_HTML_ROWS;
	if (check_usage(options, &error)) {
		complain("%s", error.text);
		return EXIT_USAGE;
	}

	page = xzalloc(1, sizeof(*page));
	page->replay.names = &page->names;
	page->replay.visitor = (struct interval_visitor){ add_interval, page };
	page->replay.extra_keys = EVERY_KEY;
	status = replay_print(&page->replay, options, print_page);
	free(page);
	return status;
}
