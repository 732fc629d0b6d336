// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/csv.h"
#include "output/diff.h"

/* On each of the section's lines: a line of their own would be taken for a row. */
static void put_shares(struct csv_stream *stream,
		       const struct section_change *section)
{
	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++) {
		for (enum side side = 0; side < NR_SIDES; side++) {
			struct share share = section->shares[kind].sides[side];

			if (share.total)
				csv_plain(stream, "%.10g",
					  100 * share_fraction(share));
			else
				csv_text(stream, NULL);
		}
	}
}

static void put_row(struct csv_stream *stream, const struct key_list *fields,
		    const struct section_change *section,
		    const struct row_change *row)
{
	double percent = change_percent(&row->change);

	csv_text(stream, trackers[section->tracker].name);
	csv_nodes(stream, row->row);
	for (enum side side = 0; side < NR_SIDES; side++) {
		csv_value(stream, number_value(row->change.counts[side]));
		csv_plain(stream, "%.10g", row->change.rates[side]);
	}
	if (isfinite(percent))
		csv_plain(stream, "%.10g", percent);
	else
		csv_text(stream, NULL);
	csv_labels(stream, row->labels);
	csv_fields(stream, fields, &section->by, row->row);
	put_shares(stream, section);
	csv_end_line(stream);
}

void csv_diff(FILE *file, const struct comparison *comparison)
{
	struct csv_stream stream = { .file = file };
	struct key_list fields = {};

	for (size_t i = 0; i < comparison->nr_sections; i++)
		csv_add_fields(&fields, &comparison->sections[i].by);

	csv_plain(&stream,
		  "section," CSV_NODE_HEADINGS
		  ",old_count,old_rate,new_count,new_rate,change,notes");
	for (size_t i = 0; i < fields.nr_fields; i++)
		csv_text(&stream, fields.fields[i]->name);
	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++)
		csv_plain(&stream, "old_%s_share,new_%s_share",
			  share_names[kind], share_names[kind]);
	csv_end_line(&stream);

	for (size_t i = 0; i < comparison->nr_sections; i++) {
		const struct section_change *section = &comparison->sections[i];

		for (size_t n = 0; n < section->nr_rows && !ferror(file); n++)
			put_row(&stream, &fields, section, &section->rows[n]);
	}
}
