// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "model/warnings.h"
#include "util/alloc.h"

/* Takes over @trouble. */
static void advise_raising(struct report *report, char *trouble,
			   const char *parameter)
{
	xappend(&trouble, " ",
		"Raise the module parameter %s, in /sys/module/memnode/parameters/%s; it takes effect when tracking next starts from idle.",
		parameter, parameter);
	strings_add(&report->warnings, trouble);
}

static void warn_of_full_tables(struct report *report,
				const struct section *section)
{
	const char *unit = trackers[section->tracker].unit;
	uint64_t dropped = snapshot_missed(report->snapshot, section->tracker,
					   "no_row");
	char *trouble = NULL;

	if (section->summary.overflowed) {
		trouble = xformat(
			"A table was full, so some %s are in overflow rows, which lack names.",
			unit);
		if (query_filters_names(report->query))
			xappend(&trouble, " ",
				"They are included although they may not match the filters.");
	}
	if (dropped)
		xappend(&trouble, " ",
			"For want of room, %" PRIu64 " %s are in no row.",
			dropped, unit);
	if (trouble)
		advise_raising(report, trouble,
			       report->facts->scoped ? "scope_rows" : "rows");

	if (section->summary.estimated)
		advise_raising(
			report,
			xstrcopy(
				"The object table was full, so some freed and live counts are estimated from a sample."),
			"object_mb");
}

static bool is_same(const void *item, const void *key)
{
	return item == key;
}

/* Each problem is told once, and only if a row that is shown has it. */
static void warn_of_problems(struct report *report, const struct groups *groups,
			     const struct key *key, struct hash_table *told)
{
	for (size_t i = 0; i < groups->count; i++) {
		const char *problem = key->problem(groups->items[i].row);
		uint64_t hash = hash_mix(0, (uintptr_t)problem);

		if (!problem || hash_find(told, hash, is_same, problem))
			continue;
		hash_add(told, hash, (void *)problem);
		strings_add(&report->warnings, xstrcopy(problem));
	}
}

void warnings_collect(struct report *report)
{
	const struct key_list *by = &report->query->by;
	struct hash_table told = {};

	for (size_t i = 0; i < report->nr_sections; i++) {
		const struct section *section = &report->sections[i];

		warn_of_full_tables(report, section);
		for (size_t k = 0; k < by->nr_keys; k++) {
			const struct key *key = by->keys[k];

			if (!key->problem)
				continue;
			warn_of_problems(report, &section->rows, key, &told);
			warn_of_problems(report, &section->moves, key, &told);
		}
	}
	hash_free(&told, NULL);

	if (report->snapshot->lost_mappings)
		strings_add(
			&report->warnings,
			xformat("The kernel dropped %" PRIu64
				" records of programs being mapped, so some user code may be unnamed or misnamed.",
				report->snapshot->lost_mappings));
}
