// SPDX-License-Identifier: GPL-2.0
#include "output/bandwidth.h"
#include "output/format.h"
#include "output/table.h"

static const struct {
	enum gauge gauge;
	const char *heading;
	unsigned int flags;
} columns[] = {
	{ GAUGE_OCCUPANCY, "LLC", COLUMN_FOLD },
	{ GAUGE_LOCAL, "LOCAL/S", COLUMN_FOLD },
	{ GAUGE_REMOTE, "REMOTE/S", 0 },
	{ GAUGE_TOTAL, "TOTAL/S", COLUMN_FOLD },
};

static struct table *start_table(const struct bandwidth *bandwidth)
{
	struct table *table = table_new();

	table_column(table, "NODE", COLUMN_RIGHT);
	table_column(table, "L3", COLUMN_RIGHT | COLUMN_FOLD);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		table_column(table, columns[i].heading,
			     COLUMN_RIGHT | columns[i].flags);
	table_column(table, "REMOTE", COLUMN_RIGHT | COLUMN_SPARE);
	if (bandwidth->by_thread) {
		table_column(table, "TID", COLUMN_RIGHT | COLUMN_FOLD);
		table_column(table, "COMM", COLUMN_SHORTEN | COLUMN_FOLD);
	}
	return table;
}

static void add_readings(struct table *table, const struct bandwidth *bandwidth,
			 const struct reading *readings)
{
	const struct reading *remote = &readings[GAUGE_REMOTE];
	uint64_t total = readings[GAUGE_TOTAL].bytes;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		const struct reading *reading = &readings[columns[i].gauge];
		struct figure figure = format_bytes(
			columns[i].gauge == GAUGE_OCCUPANCY ?
				reading->bytes :
				bandwidth_rate(bandwidth, reading->bytes));

		table_cell(table, reading->unavailable ? NULL : figure.text);
	}
	if (remote->unavailable || !total)
		table_cell(table, NULL);
	else
		table_cell(table, format_share(remote->bytes, total).text);
}

static void add_row(struct table *table, const struct bandwidth *bandwidth,
		    const struct bandwidth_row *row)
{
	struct figure node = format_plain((uint64_t)row->domain.node);

	table_row(table);
	table_cell(table, row->domain.node == NO_NODE ? NULL : node.text);
	table_cell(table, format_plain((uint64_t)row->domain.l3).text);
	add_readings(table, bandwidth, row->readings);
	if (bandwidth->by_thread) {
		table_cell(table, format_plain((uint64_t)row->thread.tid).text);
		table_cell(table, row->thread.comm);
	}
}

static void add_summary(struct table *table, const struct bandwidth *bandwidth)
{
	table_row(table);
	table_cell(table, "all");
	table_cell(table, "");
	add_readings(table, bandwidth, bandwidth->summary);
	if (bandwidth->by_thread) {
		table_cell(table, "");
		table_cell(table, "");
	}
}

static void print_notes(const struct screen *screen,
			const struct bandwidth *bandwidth)
{
	if (bandwidth->rows_omitted)
		screen_paragraph(screen, INDENT, INDENT,
				 "... and %s more %s; see --top",
				 format_count(bandwidth->rows_omitted).text,
				 bandwidth->rows_omitted == 1 ? "row" : "rows");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		const char *why =
			bandwidth->summary[columns[i].gauge].unavailable;

		if (why)
			screen_paragraph(screen, INDENT, SUBINDENT,
					 "%s is unavailable: %s.",
					 columns[i].heading, why);
	}
}

static void print_head(const struct screen *screen, const char *problem)
{
	fputc('\n', screen->stream);
	screen_title(screen, "Cache and bandwidth");
	if (problem)
		screen_paragraph(screen, INDENT, INDENT, "Unavailable: %s.",
				 problem);
}

void text_bandwidth_status(const struct screen *screen, const char *problem)
{
	print_head(screen, problem);
	if (!problem)
		screen_paragraph(screen, INDENT, INDENT,
				 "Available from resctrl, with --bandwidth.");
}

void text_bandwidth(const struct screen *screen,
		    const struct bandwidth *bandwidth)
{
	struct table *table;

	print_head(screen, bandwidth->unavailable);
	if (bandwidth->unavailable)
		return;

	table = start_table(bandwidth);
	add_summary(table, bandwidth);
	for (size_t i = 0; i < bandwidth->nr_rows; i++)
		add_row(table, bandwidth, &bandwidth->rows[i]);
	table_print(table, screen);
	print_notes(screen, bandwidth);
}
