// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "source/capture/bandwidth_sum.h"
#include "source/capture/limits.h"
#include "source/capture/live_rows.h"
#include "source/capture/merge.h"
#include "source/capture/samples.h"
#include "util/alloc.h"

#define SWAP(a, b)                 \
	do {                       \
		typeof(a) was = a; \
                                   \
		(a) = (b);         \
		(b) = was;         \
	} while (0)

struct merge {
	struct reader *reader;
	const struct selection *selection;
	struct interval_visitor visitor;
	struct snapshot *sum;
	struct row_table events;
	struct live_rows live;
	struct samples samples;
};

static void keep_rows_of(const struct scope *owners, struct snapshot *snapshot)
{
	size_t kept = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (owners_include(owners, &snapshot->rows[i]))
			snapshot->rows[kept++] = snapshot->rows[i];
		else
			free(snapshot->rows[i].access);
	}
	snapshot->nr_rows = kept;

	/* These are of the scope that was recorded. */
	if (owners->kind != SCOPE_SYSTEM)
		snapshot->resident_bytes = snapshot->tracked_bytes =
			(struct value){};
}

static void add_missed(struct snapshot *sum, const struct missed *missed)
{
	for (size_t i = 0; i < sum->nr_missed; i++) {
		if (sum->missed[i].tracker == missed->tracker &&
		    sum->missed[i].name == missed->name) {
			sum->missed[i].count += missed->count;
			return;
		}
	}
	*array_push(sum->missed, sum->nr_missed) = *missed;
}

/* What describes the machine is that of the last interval, as in stat. */
static void add_window(struct snapshot *sum, struct snapshot *interval)
{
	sum->end = interval->end;
	sum->lost_mappings += interval->lost_mappings;
	sum->folded_samples += interval->folded_samples;
	sum->resident_bytes = interval->resident_bytes;
	sum->tracked_bytes = interval->tracked_bytes;
	SWAP(sum->topology, interval->topology);
	SWAP(sum->coverage, interval->coverage);
	for (size_t i = 0; i < interval->nr_missed; i++)
		add_missed(sum, &interval->missed[i]);
}

static void add_interval(struct merge *merge, struct interval *interval)
{
	struct snapshot *snapshot = &interval->snapshot;

	if (!merge->live.nr_added)
		merge->sum->start = snapshot->start;
	keep_rows_of(merge->selection->owners, snapshot);
	if (merge->visitor.visit)
		merge->visitor.visit(snapshot, &merge->reader->run.facts,
				     merge->visitor.context);

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		if (row->access)
			samples_add(&merge->samples, row);
		else if (row->kind != MEMNODE_ROW_LIVE)
			row_table_add(&merge->events, row);
	}
	if (merge->selection->bandwidth)
		bandwidth_sum_add(merge->selection->bandwidth,
				  &interval->bandwidth,
				  key_list_has(&merge->selection->query->by,
					       key_find("thread")));
	live_rows_add(&merge->live, interval);
	add_window(merge->sum, snapshot);
}

static bool is_too_large(const struct merge *merge)
{
	const struct bandwidth *bandwidth = merge->selection->bandwidth;

	return (bandwidth && bandwidth->nr_rows > MAX_CAPTURE_ROWS) ||
	       merge->events.count > MAX_CAPTURE_ROWS ||
	       merge->live.levels.count > MAX_CAPTURE_ROWS ||
	       merge->live.gained.count > MAX_CAPTURE_ROWS ||
	       merge->sum->nr_missed > MAX_CAPTURE_NOTES;
}

static enum read_result merge_next(struct merge *merge, struct error *error)
{
	const struct time_range *time = &merge->selection->time;
	struct interval interval = {};
	enum read_result result = reader_next(merge->reader, &interval, error);

	if (result == READ_ONE) {
		if (time_range_touches(time, &interval.snapshot))
			add_interval(merge, &interval);
		else
			live_rows_skip(&merge->live, &interval);
		if (time_range_ends_in(time, &interval.snapshot) &&
		    merge->live.nr_added)
			result = READ_ALL;
	}
	interval_free(&interval);
	if (!is_too_large(merge))
		return result;
	return error_set(
		error,
		"%s is beyond the limit of 4,194,304 distinct rows in a report; choose a part with --time",
		merge->reader->name);
}

static void warn_of_doubt(struct merge *merge, enum memnode_tracker tracker,
			  uint64_t doubt)
{
	if (doubt && (merge->selection->query->trackers & BIT(tracker)))
		strings_add(
			&merge->reader->run.recording.warnings,
			xformat("Up to %" PRIu64
				" of the live %s may have been allocated before this window. Live rows are exact for one interval, or from a capture's start.",
				doubt, trackers[tracker].unit));
}

static void put_live_rows(struct merge *merge)
{
	const struct row_table *rows = live_rows_candidates(&merge->live);
	const struct selection *selection = merge->selection;
	uint64_t doubts[NR_TRACKERS] = {}, doubt;

	for (size_t i = 0; i < rows->count; i++) {
		struct row row = *rows->rows[i];

		row.amount = live_rows_amount(&merge->live, &row, &doubt);
		if (!row.amount.count ||
		    !owners_include(selection->owners, &row))
			continue;
		*array_push(merge->sum->rows, merge->sum->nr_rows) = row;
		if (query_counts(selection->query, &row))
			doubts[row.tracker] += doubt;
	}
	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++)
		warn_of_doubt(merge, i, doubts[i]);
}

static int finish(struct merge *merge, struct error *error)
{
	struct reader *reader = merge->reader;
	struct recording *recording = &reader->run.recording;
	struct snapshot *sum = merge->sum;

	if (!merge->live.nr_added)
		return error_set(
			error,
			"%s has no interval at that time; it goes from %.3f to %.3f on CLOCK_MONOTONIC%s",
			reader->name, (double)reader->start / NSEC_PER_SEC,
			(double)reader->end / NSEC_PER_SEC,
			reader->cut_short ? ", where it was cut short" : "");

	recording->nr_intervals = merge->live.nr_added;
	recording->cut_short = reader->cut_short;
	if (reader->cut_short)
		strings_add(
			&recording->warnings,
			xformat("%s was cut short, by a crash, a full disk or a partial copy, or is still being recorded. Its complete intervals end at %.3f.",
				reader->name,
				(double)reader->end / NSEC_PER_SEC));

	for (size_t i = 0; i < merge->events.count; i++)
		*array_push(sum->rows, sum->nr_rows) = *merge->events.rows[i];
	put_live_rows(merge);
	samples_move(&merge->samples, sum);
	return 0;
}

int capture_merge(struct reader *reader, const struct selection *selection,
		  struct interval_visitor visitor, struct snapshot *snapshot,
		  struct error *error)
{
	struct merge merge = {
		reader,
		selection,
		visitor,
		snapshot,
		.live.with_older = selection->query->live,
		.samples = { selection, .names = reader->dictionary.names },
	};
	enum read_result result;

	do {
		result = merge_next(&merge, error);
	} while (result == READ_ONE);
	if (result == READ_ALL && finish(&merge, error))
		result = READ_FAILED;

	row_table_free(&merge.events);
	live_rows_free(&merge.live);
	samples_free(&merge.samples);
	return result == READ_ALL ? 0 : -1;
}
