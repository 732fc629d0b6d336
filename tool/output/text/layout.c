// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "output/format.h"
#include "output/text/types.h"

#define LINE_BITS (CACHE_LINE_BYTES * CHAR_BIT)

/* "12" for whole bytes, and "12:3" for three bits more. */
static char *describe_bits(uint64_t bits, bool with_bits)
{
	if (!with_bits)
		return xformat("%" PRIu64, bits / CHAR_BIT);
	return xformat("%" PRIu64 ":%" PRIu64, bits / CHAR_BIT,
		       bits % CHAR_BIT);
}

static void take_cell(struct table *table, char *text)
{
	table_cell(table, text);
	free(text);
}

static char *describe_member(const struct layout_entry *entry,
			     const struct layout *layout)
{
	const char *name = entry->member ? entry->member->name : "(hole)";

	if (!entry->member && entry->bit_offset + entry->bit_size ==
				      layout->type->size * CHAR_BIT)
		name = "(padding)";
	return xformat("%*s%s", (int)entry->depth * INDENT, "",
		       name ? name : "(unnamed)");
}

static void add_entry(struct table *table, const struct layout_entry *entry,
		      const struct layout *layout)
{
	const struct traffic *traffic = &entry->traffic;
	const struct member *member = entry->member;
	bool in_bits = member ? member->bit_size : entry->bit_size % CHAR_BIT;

	table_row(table);
	table_heat(table, heat_of(traffic->samples, layout->traffic.samples));
	take_cell(table, describe_bits(entry->bit_offset, in_bits));
	take_cell(table, describe_bits(entry->bit_size, in_bits));
	take_cell(table, describe_member(entry, layout));
	table_cell(table, member ? member->type->name : "");
	text_node_cells(table, &layout->traffic, traffic);
	table_cell(
		table,
		traffic->samples ?
			format_share(traffic->remote, traffic->samples).text :
			"");
}

/* Marks the line that the entry after @entry is in, if that is a new one. */
static void mark_boundary(struct table *table, const struct layout_entry *entry,
			  uint64_t *line)
{
	uint64_t start = entry[1].bit_offset;
	char *text;

	if (start / LINE_BITS == *line)
		return;
	*line = start / LINE_BITS;
	text = xformat("--- cache line %" PRIu64 ", from offset %" PRIu64
		       "%s ---",
		       *line, *line * CACHE_LINE_BYTES,
		       start % LINE_BITS ? ", began above" : "");
	table_below(table, NULL, text);
	free(text);
}

static void print_totals(const struct screen *screen,
			 const struct layout *layout)
{
	const struct traffic *traffic = &layout->traffic;
	uint64_t size = layout->type->size;
	uint64_t lines = (size + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES;
	char *samples = xformat("%s samples",
				format_count(traffic->samples).text);

	if (traffic->samples)
		xappend(&samples, ", ", "%s remote",
			format_share(traffic->remote, traffic->samples).text);
	screen_paragraph(screen, INDENT, SUBINDENT,
			 "%s: %" PRIu64 " bytes in %" PRIu64
			 " cache line%s, %" PRIu64 " unused; %s.",
			 type_label(layout->type), size, lines,
			 lines == 1 ? "" : "s", layout->hole_bits / CHAR_BIT,
			 samples);
	fputc('\n', screen->stream);
	free(samples);
}

void text_layout(const struct screen *screen, const struct layout *layout)
{
	struct table *table = table_new();
	struct strings headings = {};
	uint64_t line = 0;

	print_totals(screen, layout);
	table_column(table, "OFFSET", COLUMN_RIGHT);
	table_column(table, "SIZE", COLUMN_RIGHT);
	table_column(table, "MEMBER", COLUMN_SHORTEN);
	table_column(table, "TYPE", COLUMN_SHORTEN);
	text_node_columns(table, &layout->traffic, &headings);
	table_column(table, "REMOTE", COLUMN_RIGHT);

	for (size_t i = 0; i < layout->nr_entries; i++) {
		add_entry(table, &layout->entries[i], layout);
		if (i + 1 < layout->nr_entries)
			mark_boundary(table, &layout->entries[i], &line);
	}
	table_print(table, screen);
	strings_free(&headings);
}
