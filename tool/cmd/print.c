// SPDX-License-Identifier: GPL-2.0
#include "cmd/print.h"
#include "output/csv.h"
#include "output/folded.h"
#include "output/json/json.h"
#include "output/text/text.h"

/* For formats that have only rows, and no place to say what those leave out. */
static void complain_of_gaps(const struct report *report)
{
	for (size_t i = 0; i < report->nr_sections; i++) {
		const struct section *section = &report->sections[i];

		if (section->unavailable)
			complain("warning: --%s is unavailable: %s",
				 trackers[section->tracker].name,
				 section->unavailable);
	}
	for (size_t i = 0; i < report->warnings.count; i++)
		complain("warning: %s", report->warnings.items[i]);
}

void report_print(FILE *stream, const struct report *report,
		  const struct options *options, bool is_first)
{
	struct screen screen;

	if (options->json) {
		json_report(stream, report);
	} else if (options->csv) {
		csv_report(stream, report, is_first);
		complain_of_gaps(report);
	} else if (options->folded) {
		folded_report(stream, report);
		complain_of_gaps(report);
	} else {
		screen_init(&screen, stream);
		if (!is_first)
			fputc('\n', stream);
		text_report(&screen, report);
	}
}
