// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "output/format.h"
#include "output/text/columns.h"

#define BAR "##############################"

static bool any_group_has(const struct groups *groups, enum aspect aspect,
			  unsigned int bucket)
{
	for (size_t i = 0; i < groups->count; i++) {
		const struct breakdown *breakdown = groups->items[i].breakdown;

		if (breakdown->weights[aspect][bucket] &&
		    breakdown_known(breakdown, aspect))
			return true;
	}
	return false;
}

static bool any_group_has_latency(const struct groups *groups)
{
	for (size_t i = 0; i < groups->count; i++) {
		if (groups->items[i].breakdown->latency)
			return true;
	}
	return false;
}

static void add_share_columns(struct columns *columns, struct table *table,
			      const struct groups *groups, enum aspect aspect)
{
	for (unsigned int i = 0; i < NR_CLASSES; i++) {
		struct share_column *column = &columns->items[columns->count];

		if (!any_group_has(groups, aspect, i))
			continue;
		columns->count++;
		column->aspect = aspect;
		column->bucket = i;
		snprintf(column->heading, sizeof(column->heading), "%s:%s",
			 aspect_name(aspect), class_name(aspect, i));
		table_column(table, column->heading,
			     COLUMN_RIGHT | COLUMN_FOLD);
	}
}

void columns_add(struct columns *columns, struct table *table,
		 const struct groups *groups)
{
	for (enum aspect i = 0; i < ASPECT_LATENCY; i++) {
		if (groups->columns & BIT(i))
			add_share_columns(columns, table, groups, i);
	}
	columns->with_latency = (groups->columns & BIT(ASPECT_LATENCY)) &&
				any_group_has_latency(groups);
	if (columns->with_latency)
		table_column(table, "LATENCY", COLUMN_RIGHT | COLUMN_FOLD);
}

static struct figure share_of(const struct breakdown *breakdown,
			      enum aspect aspect, unsigned int bucket)
{
	return format_share(breakdown->weights[aspect][bucket],
			    breakdown_total(breakdown, aspect));
}

static struct figure mean_latency(const struct breakdown *breakdown)
{
	uint64_t count = breakdown_known(breakdown, ASPECT_LATENCY);

	if (!count)
		return (struct figure){ "-" };
	return format_count((breakdown->latency + count / 2) / count);
}

/* An empty cell takes no line of its own when its column is folded. */
static void add_share_cell(struct table *table,
			   const struct breakdown *breakdown,
			   const struct share_column *column)
{
	if (!breakdown_known(breakdown, column->aspect))
		table_cell(table, NULL);
	else if (!breakdown->weights[column->aspect][column->bucket])
		table_cell(table, "");
	else
		table_cell(table,
			   share_of(breakdown, column->aspect, column->bucket)
				   .text);
}

void columns_fill(const struct columns *columns, struct table *table,
		  const struct group *group)
{
	const struct breakdown *breakdown = group->breakdown;

	for (size_t i = 0; i < columns->count; i++)
		add_share_cell(table, breakdown, &columns->items[i]);
	if (columns->with_latency)
		table_cell(table, mean_latency(breakdown).text);
}

char *text_aspect(const struct breakdown *breakdown, enum aspect aspect)
{
	char *text = NULL;

	if (!breakdown_known(breakdown, aspect))
		return NULL;
	if (aspect == ASPECT_LATENCY)
		return xstrcopy(mean_latency(breakdown).text);
	for (unsigned int i = 0; i < NR_CLASSES; i++) {
		if (breakdown->weights[aspect][i])
			xappend(&text, ", ", "%s %s", class_name(aspect, i),
				share_of(breakdown, aspect, i).text);
	}
	return text;
}

static void print_shares(const struct screen *screen,
			 const struct breakdown *breakdown, enum aspect aspect)
{
	char *text = text_aspect(breakdown, aspect);

	screen_paragraph(screen, INDENT, SUBINDENT, "%s: %s",
			 aspect_name(aspect), text);
	free(text);
}

static void add_bar(struct table *table, const struct access_summary *summary,
		    unsigned int order)
{
	const struct breakdown *all = &summary->all.breakdown;
	const struct breakdown *remote = &summary->remote.breakdown;
	uint64_t count = all->weights[ASPECT_LATENCY][order];
	uint64_t total = breakdown_known(all, ASPECT_LATENCY);
	size_t length = (count * strlen(BAR) + total - 1) / total;
	char *range = xformat("%s-%s", format_count(1ULL << order).text,
			      format_count((2ULL << order) - 1).text);

	table_row(table);
	table_cell(table, range);
	table_cell(table, format_count(count).text);
	table_cell(table,
		   format_count(remote->weights[ASPECT_LATENCY][order]).text);
	table_cell(table, &BAR[strlen(BAR) - length]);
	free(range);
}

static void print_latency(const struct screen *screen,
			  const struct access_summary *summary)
{
	const uint64_t *counts = summary->all.breakdown.weights[ASPECT_LATENCY];
	unsigned int first = 0, last = NO_CLASS - 1;
	struct table *table = table_new();

	screen_paragraph(screen, INDENT, SUBINDENT,
			 "latency: mean %s cycles, %s where remote",
			 mean_latency(&summary->all.breakdown).text,
			 mean_latency(&summary->remote.breakdown).text);
	fputc('\n', screen->stream);
	table_column(table, "CYCLES", COLUMN_RIGHT);
	table_column(table, "SAMPLES", COLUMN_RIGHT);
	table_column(table, "REMOTE", COLUMN_RIGHT | COLUMN_FOLD);
	table_column(table, "", COLUMN_SPARE);

	while (!counts[first])
		first++;
	while (!counts[last])
		last--;
	for (unsigned int order = first; order <= last; order++)
		add_bar(table, summary, order);
	table_print(table, screen);
}

void text_breakdowns(const struct screen *screen, const struct report *report,
		     const struct section *section)
{
	const struct access_summary *summary = &section->summary.access;

	for (enum aspect i = 0; i < NR_ASPECTS; i++) {
		const char *lack = report_lacks(report, section, i);

		if (lack)
			screen_paragraph(screen, INDENT, SUBINDENT,
					 "%s: unavailable: %s", aspect_name(i),
					 lack);
		else if (!(report->query->columns & BIT(i)) ||
			 !summary->all.count)
			continue;
		else if (i == ASPECT_LATENCY)
			print_latency(screen, summary);
		else
			print_shares(screen, &summary->all.breakdown, i);
	}
}
