// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "output/format.h"
#include "output/text/types.h"

static char *describe_data(const struct typing *typing)
{
	if (!typing->type)
		return xformat("(%s)", type_causes[typing->cause].name);
	if (!typing->field)
		return xstrcopy(typing->variable ? typing->variable :
						   typing->type);
	return xformat("%s.%s",
		       typing->variable ? typing->variable : typing->type,
		       typing->field);
}

static char *describe_code(const struct access *access)
{
	const struct code *code = access->code;
	char *text = NULL;

	if (code->function)
		text = xstrcopy(code->function);
	else if (code->dso)
		text = xstrcopy(basename(code->dso));
	if (access->typing.file)
		xappend(&text, " ", "%s:%" PRIu32,
			basename(access->typing.file), access->typing.line);
	else if (text && (code->in_kernel || !code->function))
		xappend(&text, "", "+%#" PRIx64, code->offset);
	return text;
}

static char *describe_allocation(const struct access *access)
{
	const struct origin *origin = access->origin;
	const struct user_location *user = &origin->user_site->location;
	char *text = NULL;

	if (access->cache->name)
		text = xformat("cache %s", cache_heading(access->cache));
	if (origin->frame->site)
		xappend(&text, ", ", "allocated by %s", origin->frame->site);
	else if (access->flags & MEMNODE_ACCESS_F_UNTRACKED)
		xappend(&text, ", ", "allocated before tracking");
	else
		xappend(&text, ", ", "allocation unknown");
	if (user->function)
		xappend(&text, " ", "for %s", user->function);
	else if (origin->uncollected & MEMNODE_KEY_USER_SITE)
		xappend(&text, ", ", "user site not collected");
	if (user->file)
		xappend(&text, " ", "(%s:%u)", basename(user->file),
			user->line);
	if (access->flags & MEMNODE_ACCESS_F_OBSERVER)
		xappend(&text, "; ", "this is memnodectl's own traffic");
	return text;
}

static void print_heading(const struct screen *screen,
			  const struct cache_line *line, size_t rank)
{
	const struct access *access = line->hottest;
	const struct traffic *traffic = &line->traffic;
	char *allocation = describe_allocation(access), *hitm = NULL;
	char *place = access->address.type ?
			      xformat("%#" PRIx64 " of process %d",
				      line_address(line).number, access->pid) :
			      xformat("pfn %#" PRIx64 "+%" PRIu32,
				      access->pfn.number,
				      line_page_offset(line));

	if (traffic->snooped)
		hitm = xformat(", HITM %s remote and %s local",
			       format_count(traffic->remote_hitm).text,
			       format_count(traffic->local_hitm).text);
	fputc('\n', screen->stream);
	screen_bold(screen, true);
	screen_paragraph(screen, INDENT, SUBINDENT,
			 "%zu. %s sharing at %s: %s samples%s", rank,
			 line_is_truly_shared(line) ? "True" : "False", place,
			 format_count(traffic->samples).text, hitm ? hitm : "");
	screen_bold(screen, false);
	screen_paragraph(screen, INDENT, SUBINDENT, "Home node %d, %s.",
			 access->home, allocation);
	free(allocation);
	free(place);
	free(hitm);
}

static void add_spot(struct table *table, const struct cache_line *line,
		     const struct line_spot *spot)
{
	const struct traffic *traffic = &spot->traffic;
	char *data = describe_data(&spot->access->typing);
	char *code = describe_code(spot->access);
	char *hitm = xformat("%s/%s", format_short(traffic->remote_hitm).text,
			     format_short(traffic->local_hitm).text);

	table_row(table);
	table_heat(table, heat_of(traffic->samples, line->traffic.samples));
	table_cell(table, format_plain(spot->offset).text);
	text_node_cells(table, &line->traffic, traffic);
	if (line->traffic.snooped)
		table_cell(table, traffic->snooped ? hitm : NULL);
	table_cell(table, spot->truly_shared ? "yes" : "no");
	table_cell(table, data);
	table_cell(table, code);
	free(data);
	free(code);
	free(hitm);
}

static void print_spots(const struct screen *screen,
			const struct cache_line *line)
{
	struct table *table = table_new();
	struct strings headings = {};

	table_column(table, "OFFSET", COLUMN_RIGHT);
	text_node_columns(table, &line->traffic, &headings);
	if (line->traffic.snooped)
		table_column(table, "HITM R/L", COLUMN_RIGHT);
	table_column(table, "SHARED", 0);
	table_column(table, "FIELD", COLUMN_SHORTEN);
	table_column(table, "CODE", COLUMN_SHORTEN | COLUMN_FOLD);
	for (size_t i = 0; i < line->nr_spots; i++)
		add_spot(table, line, &line->spots[i]);
	table_print(table, screen);
	strings_free(&headings);
}

void text_contention(const struct screen *screen, const struct report *report)
{
	const struct contention *contention = &report->contention;
	const char *lack = sampling_lacks(&report->facts->sampling,
					  ASPECT_SNOOP);

	screen_paragraph(
		screen, INDENT, SUBINDENT,
		"Cache lines: %s sampled, %s contended between nodes, %s shared but only read, %s used by the nodes in turn.",
		format_count(contention->sampled).text,
		format_count(contention->nr_lines + contention->omitted).text,
		format_count(contention->read_shared).text,
		format_count(contention->used_in_turn).text);
	if (contention->unplaced)
		screen_paragraph(
			screen, INDENT, SUBINDENT,
			"%s samples are in no line: they lack an address or an operation, or are the kernel's, whose lines need CAP_SYS_ADMIN.",
			format_count(contention->unplaced).text);
	if (lack)
		screen_paragraph(screen, INDENT, SUBINDENT,
				 "HITM is unavailable: %s.", lack);

	for (size_t i = 0; i < contention->nr_lines; i++) {
		print_heading(screen, contention->lines[i], i + 1);
		print_spots(screen, contention->lines[i]);
	}
	if (contention->omitted)
		screen_paragraph(screen, INDENT, SUBINDENT,
				 "%s more; see --top.",
				 format_count(contention->omitted).text);
}
