// SPDX-License-Identifier: GPL-2.0
#include "analysis/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* Below any difference that counts can show, and above that of rounding. */
#define PERCENT_SLACK 1e-9

/* What differs from one boot, run or build to the next, for the same thing. */
static const char *const fleeting_fields[] = {
	"pid",
	"start_time",
	"tid",
	"free_pid",
	"pfn",
	"address",
	"page_offset",
	"dev",
	"inode",
	"generation",
	"offset",
	"merged_with",
	"merged_as",
	"user_file",
	"user_line",
	"user_dso",
	"symbol_dso",
	"cgroup_problem",
	"user_problem",
	"symbol_problem",
	"mapping_problem",
};

static bool is_lasting(const struct field *field)
{
	for (size_t i = 0; i < ARRAY_SIZE(fleeting_fields); i++) {
		if (!strcmp(fleeting_fields[i], field->name))
			return false;
	}
	return true;
}

bool comparison_can_match(const struct key *key)
{
	for (const struct field *field = key->fields; field->name; field++) {
		if (is_lasting(field))
			return true;
	}
	return false;
}

static void keep_lasting(struct key_list *by)
{
	size_t kept = 0;

	for (size_t i = 0; i < by->nr_fields; i++) {
		if (is_lasting(by->fields[i]))
			by->fields[kept++] = by->fields[i];
	}
	by->nr_fields = kept;
}

double change_percent(const struct change *change)
{
	if (!change->counts[SIDE_OLD])
		return change->counts[SIDE_NEW] ? INFINITY : 0;
	return 100 * (change->rates[SIDE_NEW] / change->rates[SIDE_OLD] - 1);
}

static void add_count(const struct comparison *comparison,
		      struct change *change, enum side side, uint64_t count)
{
	const struct snapshot *snapshot = comparison->reports[side]->snapshot;

	change->counts[side] += count;
	change->rates[side] = (double)change->counts[side] * NSEC_PER_SEC /
			      (double)((snapshot->end - snapshot->start) ?: 1);
}

/* Either of --cross-node and --remote takes the limit off the other's share. */
static bool is_watched(const struct query *query, enum memnode_tracker tracker,
		       enum share_kind kind)
{
	if (kind == SHARE_HANDOFF)
		return query->cross_node || !query->remote;
	return kind == SHARE_REMOTE && (tracker == MEMNODE_TRACKER_ACCESS ||
					query->remote || !query->cross_node);
}

static void apply_limit(struct comparison *comparison,
			struct section_change *section)
{
	const struct query *query = comparison->reports[SIDE_NEW]->query;

	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++) {
		const struct share_change *share = &section->shares[kind];

		section->tripped[kind] =
			is_watched(query, section->tracker, kind) &&
			share->trend == TREND_GREW &&
			share_growth(share) > comparison->limit + PERCENT_SLACK;
		comparison->tripped |= section->tripped[kind];
	}
}

static void add_total(const struct comparison *comparison,
		      struct section_change *section, const char *name,
		      const char *title, const uint64_t *counts, bool tripped)
{
	struct total_change *total = &section->totals[section->nr_totals++];

	*total = (struct total_change){ .name = name,
					.title = title,
					.tripped = tripped };
	for (enum side side = 0; side < NR_SIDES; side++)
		add_count(comparison, &total->change, side, counts[side]);
}

#define TOTAL(name, title, member, tripped)         \
	add_total(comparison, section, name, title, \
		  (const uint64_t[]){ old->member, new->member }, tripped)

static void add_totals(const struct comparison *comparison,
		       struct section_change *section,
		       const struct summary *old, const struct summary *new)
{
	const bool *tripped = section->tripped;

	if (section->tracker == MEMNODE_TRACKER_ACCESS) {
		TOTAL("samples", "Samples", access.all.count, false);
		TOTAL("remote", "Remote samples", access.remote.count,
		      tripped[SHARE_REMOTE]);
		return;
	}
	TOTAL("allocated", "Allocations", allocated.count, false);
	TOTAL("remote", "Remote allocations", remote.count,
	      tripped[SHARE_REMOTE]);
	TOTAL("freed", "Frees", freed.count, false);
	TOTAL("cross_node", "Cross-node frees", cross_node.count,
	      tripped[SHARE_HANDOFF]);
	if (section->tracker == MEMNODE_TRACKER_PAGES)
		TOTAL("moved", "Moves", moved.count, false);
	else
		TOTAL("foreign_predecessors", "Foreign predecessors",
		      foreign_predecessors, false);
}

static double size_of(const struct change *change)
{
	return fabs(change->rates[SIDE_NEW] - change->rates[SIDE_OLD]);
}

static int largest_first(const void *first, const void *second, void *by)
{
	const struct row_change *a = first, *b = second;

	return COMPARE(size_of(&b->change), size_of(&a->change)) ?:
		       groups_compare_rows(by, a->row, b->row);
}

static void match_rows(const struct comparison *comparison,
		       struct section_change *section,
		       const struct section *const *sides)
{
	size_t most = sides[SIDE_OLD]->rows.count + sides[SIDE_NEW]->rows.count;
	struct groups matched = { .by = section->by };

	groups_init(&matched, most);
	section->rows = xzalloc(most, sizeof(*section->rows));
	for (enum side side = 0; side < NR_SIDES; side++) {
		const struct snapshot *snapshot =
			comparison->reports[side]->snapshot;

		for (size_t i = 0; i < sides[side]->rows.count; i++) {
			const struct group *group = &sides[side]->rows.items[i];
			const struct group *match = groups_find(
				&matched, group->row, &snapshot->topology);
			struct row_change *row =
				&section->rows[match - matched.items];

			row->row = group->row;
			row->labels |= group->labels;
			add_count(comparison, &row->change, side,
				  group->amount.count);
		}
	}
	section->nr_rows = matched.count;
	groups_free(&matched);
}

static void rank_rows(struct section_change *section, size_t top)
{
	qsort_r(section->rows, section->nr_rows, sizeof(*section->rows),
		largest_first, &section->by);
	if (section->nr_rows > top) {
		section->omitted = section->nr_rows - top;
		section->nr_rows = top;
	}
}

static const struct section *section_of(const struct report *report,
					enum memnode_tracker tracker)
{
	for (size_t i = 0; i < report->nr_sections; i++) {
		if (report->sections[i].tracker == tracker)
			return &report->sections[i];
	}
	return NULL;
}

static bool sample_alike(const struct sampling *a, const struct sampling *b)
{
	return a->source == b->source && a->frequency == b->frequency &&
	       a->load_latency == b->load_latency && a->pmu == b->pmu;
}

/* Returns a new string, or NULL if the two can be compared. */
static char *find_obstacle(const struct comparison *comparison,
			   enum memnode_tracker tracker,
			   const struct section *const *sides)
{
	for (enum side side = 0; side < NR_SIDES; side++) {
		if (!sides[side])
			return xformat("%s was recorded without --%s",
				       comparison->names[side],
				       trackers[tracker].name);
		if (sides[side]->unavailable)
			return xformat("%s lacks them: %s",
				       comparison->names[side],
				       sides[side]->unavailable);
	}
	if (tracker == MEMNODE_TRACKER_ACCESS &&
	    !sample_alike(&comparison->reports[SIDE_OLD]->facts->sampling,
			  &comparison->reports[SIDE_NEW]->facts->sampling))
		return xstrcopy(
			"the two were sampled differently; record both with the same --access, -F and --ldlat");
	return NULL;
}

static void compare_section(struct comparison *comparison,
			    enum memnode_tracker tracker)
{
	const struct section *const sides[NR_SIDES] = {
		section_of(comparison->reports[SIDE_OLD], tracker),
		section_of(comparison->reports[SIDE_NEW], tracker),
	};
	struct section_change *section;

	if (!sides[SIDE_OLD] && !sides[SIDE_NEW])
		return;
	section = &comparison->sections[comparison->nr_sections++];
	section->tracker = tracker;
	section->unavailable = find_obstacle(comparison, tracker, sides);
	if (section->unavailable || !sides[SIDE_OLD] || !sides[SIDE_NEW])
		return;

	section->by = sides[SIDE_NEW]->rows.by;
	keep_lasting(&section->by);
	shares_compare(comparison->reports, tracker, section->shares);
	if (comparison->has_limit)
		apply_limit(comparison, section);
	add_totals(comparison, section, &sides[SIDE_OLD]->summary,
		   &sides[SIDE_NEW]->summary);
	match_rows(comparison, section, sides);
	rank_rows(section, comparison->top);
}

static void collect_warnings(struct comparison *comparison)
{
	const struct report *const *reports = comparison->reports;

	if (reports[SIDE_OLD]->facts->scoped !=
	    reports[SIDE_NEW]->facts->scoped)
		strings_add(
			&comparison->warnings,
			xstrcopy(
				"Only one of the two is of the whole system, so they count different things."));
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < reports[side]->warnings.count; i++)
			strings_add_once(
				&comparison->warnings,
				xformat("In %s: %s", comparison->names[side],
					reports[side]->warnings.items[i]));
	}
}

void comparison_fill(struct comparison *comparison)
{
	struct share_change samples[NR_SHARE_KINDS];

	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++)
		compare_section(comparison, i);
	collect_warnings(comparison);

	/* Findings compare even where the rates of sampling differ. */
	shares_compare(comparison->reports, MEMNODE_TRACKER_ACCESS, samples);
	comparison->findings =
		findings_compare(&comparison->reports[SIDE_OLD]->findings,
				 &comparison->reports[SIDE_NEW]->findings,
				 &samples[SHARE_REMOTE]);
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_sections; i++) {
		free(comparison->sections[i].unavailable);
		free(comparison->sections[i].rows);
	}
	strings_free(&comparison->warnings);
}
