// SPDX-License-Identifier: GPL-2.0
/* A section's rows as folded stacks: a line of frames and a count for each. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/folded.h"
#include "output/listing.h"
#include "output/words.h"
#include "util/text.h"

static void put_frame(FILE *file, const char *raw)
{
	char *text = text_plain(raw);

	for (const char *at = text; *at; at++) {
		if (*at == ';')
			fputs("\\x3b", file);
		else
			fputc(*at, file);
	}
	fputc(';', file);
	free(text);
}

/* These two return whether they had anything to write. */
static bool put_stack(FILE *file, struct value stack)
{
	size_t depth = 0;

	while (stack.type && stack.list[depth])
		depth++;
	for (size_t i = depth; i; i--)
		put_frame(file, stack.list[i - 1]);
	return depth;
}

static bool put_field(FILE *file, const struct field *field,
		      const struct row *row)
{
	char *text;
	bool known;

	if (field->style == FIELD_LINES)
		return put_stack(file, field->get(row));

	text = field_text(field, row);
	known = text && text[0];
	if (known)
		put_frame(file, text);
	free(text);
	return known;
}

static void put_key(FILE *file, const struct key *key,
		    const struct group *group)
{
	bool known = false;

	for (const struct field *field = key->fields; field->name; field++) {
		if (field->heading)
			known |= put_field(file, field, group->row);
	}
	if (!known)
		put_frame(file, group->labels & LABEL_OVERFLOW ? "[overflow]" :
								 "[unknown]");
}

/* No blanks: flame graph tools would take a number after one for a count. */
static void put_nodes(FILE *file, const struct group *group)
{
	char *labels = labels_describe(group->labels, ",");
	const struct row *row = group->row;

	fprintf(file, "[%s=%d", row->access ? "cpu" : "alloc", row->alloc_node);
	if (row->home != NO_NODE)
		fprintf(file, ",home=%d", row->home);
	if (row->free_node != NO_NODE)
		fprintf(file, ",free=%d", row->free_node);
	else if (!row->access)
		fputs(",live", file);
	fprintf(file, "%s%s]", labels ? "," : "", labels ?: "");
	free(labels);
}

void folded_report(FILE *file, const struct report *report)
{
	const struct section *section = &report->sections[0];
	const struct groups *groups = &section->rows;

	for (size_t i = 0; i < groups->count && !ferror(file); i++) {
		const struct group *group = &groups->items[i];

		for (size_t k = 0; k < groups->by.nr_keys; k++) {
			if (key_applies(groups->by.keys[k], section->tracker,
					false))
				put_key(file, groups->by.keys[k], group);
		}
		put_nodes(file, group);
		fprintf(file, " %" PRIu64 "\n", group->amount.count);
	}
}
