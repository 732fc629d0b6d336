// SPDX-License-Identifier: GPL-2.0
/* Writes the web page: its style, its data as JSON, and the scripts. */
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "output/html/html.h"
#include "output/html/parts.h"
#include "output/json/json.h"
#include "output/words.h"

#define MAX_NAME_BYTES 256
#define MAX_FAMILIES 20

/* The policy lets the page load and send nothing, whatever its data holds. */
static const char head[] =
	"<!DOCTYPE html>\n"
	"<html lang=\"en\">\n"
	"<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n"
	"<title>memnode</title>\n";

/* build.mk makes these from the files in page/. */
static const unsigned char style[] = {
#include "page_css.inc"
	0
};

static const unsigned char script[] = {
#include "page_js.inc"
	0
};

struct json_object *html_name(const char *name)
{
	size_t length = MAX_NAME_BYTES;
	struct json_object *string;
	char *start;

	if (!name || strnlen(name, length + 1) <= length)
		return json_text(name);

	while (length && (name[length] & 0xc0) == 0x80)
		length--;
	start = xformat("%.*s...", (int)length, name);
	string = json_text(start);
	free(start);
	return string;
}

/* A string, to paste into --time: a double loses nanoseconds after 97 days. */
static struct json_object *json_moment(uint64_t nanoseconds)
{
	return json_text(format_seconds(nanoseconds).text);
}

static struct json_object *json_steps(const struct timeline *timeline)
{
	static const char *const names[NR_METRICS] = {
		[PAGES_ALLOCATED] = "pages_allocated",
		[PAGES_FREED] = "pages_freed",
		[PAGES_MOVED] = "pages_moved",
		[SLAB_ALLOCATED] = "slab_allocated",
		[SLAB_FREED] = "slab_freed",
		[ACCESS_SAMPLES] = "access_samples",
	};
	struct json_object *steps = json_new_array();

	for (size_t i = 0; i < timeline->nr_steps; i++) {
		const struct timeline_step *step = &timeline->steps[i];
		struct json_object *object = json_new_object();

		json_set(object, "start", json_moment(step->start));
		json_set(object, "end", json_moment(step->end));
		for (enum metric q = 0; q < NR_METRICS; q++) {
			struct json_object *counts;

			if (!names[q])
				continue;
			counts = json_new_array();
			for (enum crossing c = 0; c < NR_CROSSINGS; c++)
				json_push(counts,
					  json_number(step->counts[q][c]));
			json_set(object, names[q], counts);
		}
		json_push(steps, object);
	}
	return steps;
}

static struct json_object *json_causes(void)
{
	struct json_object *causes = json_new_object();

	for (const struct cause *cause = known_causes; cause->name; cause++)
		json_set(causes, cause->name, json_text(cause->meaning));
	return causes;
}

static struct json_object *json_filters(const struct query *query)
{
	const struct {
		bool given;
		const char *flag;
	} filters[] = {
		{ query->cross_node, "--cross-node" },
		{ query->remote, "--remote" },
		{ query->by_node, "--node" },
		{ query->sites.count, "--site" },
		{ query->modules.count, "--module" },
		{ query->caches.count, "--cache" },
		{ query_filters_file(query), "--id" },
	};
	struct json_object *flags = json_new_array();

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (filters[i].given)
			json_push(flags, json_text(filters[i].flag));
	}
	return flags;
}

static void write_pictures(FILE *file, const struct report *report,
			   const struct timeline *timeline)
{
	const struct recording *recording = report->facts->recording;
	char *unmeasured = findings_unmeasured(&report->findings);
	char *subject = query_subject(report->query, report->facts);
	struct json_stream stream;

	json_begin(&stream, file);
	json_put(&stream, "subject", html_name(subject));
	json_put(&stream, "live", json_flag(report->query->live));
	json_put(&stream, "host", html_name(recording->host));
	json_put(&stream, "kernel", html_name(recording->kernel));
	json_put(&stream, "date", json_value(recording->wall_time));
	json_put(&stream, "filters", json_filters(report->query));
	json_put(&stream, "no_findings",
		 json_text(findings_none_text(&report->findings)));
	json_put(&stream, "unmeasured", json_text(unmeasured));
	json_put(&stream, "causes", json_causes());
	json_put(&stream, "timeline", json_steps(timeline));
	json_put(&stream, "flows", html_flows(report));
	json_put(&stream, "flames", html_flames(report));
	json_put(&stream, "mappings", html_mappings(report));
	json_put(&stream, "layouts", html_layouts(report));
	json_put(&stream, "tables", html_tables(report));
	json_end(&stream);
	free(unmeasured);
	free(subject);
}

/* Leaves the nodes, and the totals of the busiest families. */
static void trim_placement(struct placement *placement,
			   struct workloads *workloads)
{
	while (workloads->nr_families > MAX_FAMILIES)
		placement->processes_omitted +=
			workloads->families[--workloads->nr_families]
				.nr_processes;
	workloads->nr_cgroups = 0;
	placement->nr_processes = 0;
	placement->nr_regions = 0;
	placement->nr_devices = 0;
}

/* The report without its rows, as the page has tables of bounded size. */
static void write_summary(FILE *file, const struct report *report)
{
	struct report *summary = xzalloc(1, sizeof(*summary));
	struct snapshot snapshot = *report->snapshot;
	struct placement placement;

	*summary = *report;
	if (snapshot.placement) {
		placement = *snapshot.placement;
		trim_placement(&placement, &summary->workloads);
		snapshot.placement = &placement;
		summary->snapshot = &snapshot;
	}
	for (size_t i = 0; i < summary->nr_sections; i++) {
		summary->sections[i].rows.count = 0;
		summary->sections[i].moves.count = 0;
	}
	json_report(file, summary);
	free(summary);
}

/* In a script element, "<!--" would be as harmful as an end tag. */
static void write_data(FILE *file, const char *json)
{
	fputs("<script type=\"application/json\" id=\"data\">", file);
	for (; *json; json++) {
		if (*json == '<')
			fputs("\\u003c", file);
		else
			fputc(*json, file);
	}
	fputs("</script>\n", file);
}

void html_report(FILE *file, const struct report *report,
		 const struct timeline *timeline)
{
	char *json = NULL;
	size_t size;
	FILE *data = must_exist(open_memstream(&json, &size));

	fputc('[', data);
	write_summary(data, report);
	fputc(',', data);
	write_pictures(data, report, timeline);
	fputc(']', data);
	if (fclose(data))
		out_of_memory();

	fprintf(file, "%s<style>\n%s</style>\n<body>\n", head, style);
	fputs("<noscript>This report needs JavaScript.</noscript>\n", file);
	write_data(file, json);
	fprintf(file, "<script>\n\"use strict\";\n%s\nmain();\n</script>\n",
		script);
	free(json);
}
