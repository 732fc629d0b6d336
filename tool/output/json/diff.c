// SPDX-License-Identifier: GPL-2.0
/* A comparison of two captures, as JSON. */
#include "output/json/json.h"
#include "output/json/parts.h"

#define DIGITS 10

static const char *const side_names[NR_SIDES] = { "old", "new" };

static void set_change(struct json_object *object, const struct change *change)
{
	for (enum side side = 0; side < NR_SIDES; side++) {
		struct json_object *part = json_new_object();

		json_set(part, "count", json_number(change->counts[side]));
		json_set(part, "rate", json_real(change->rates[side], DIGITS));
		json_set(object, side_names[side], part);
	}
	json_set(object, "change", json_real(change_percent(change), DIGITS));
}

static struct json_object *json_side(const struct comparison *comparison,
				     enum side side)
{
	const struct report *report = comparison->reports[side];
	const struct snapshot *snapshot = report->snapshot;
	struct json_object *object = json_new_object();

	json_set(object, "file", json_text(comparison->names[side]));
	json_set(object, "time", json_value(time_value(snapshot->start)));
	json_set(object, "seconds",
		 json_value(time_value(snapshot_length(snapshot))));
	json_set(object, "nodes", json_topology(&snapshot->topology));
	json_set(object, "capture", json_recording(report->facts->recording));
	return object;
}

static struct json_object *json_totals(const struct section_change *section)
{
	struct json_object *totals = json_new_object();

	for (size_t i = 0; i < section->nr_totals; i++) {
		const struct total_change *total = &section->totals[i];
		struct json_object *object = json_new_object();

		set_change(object, &total->change);
		if (total->tripped)
			json_set(object, "tripped", json_flag(true));
		json_set(totals, total->name, object);
	}
	return totals;
}

static struct json_object *json_share(const struct share_change *change,
				      bool tripped)
{
	static const char *const trends[] = {
		[TREND_SAME] = "same",	 [TREND_NOISE] = "noise",
		[TREND_FEW] = "too_few", [TREND_FELL] = "fell",
		[TREND_GREW] = "grew",
	};
	struct json_object *object = json_new_object();

	for (enum side side = 0; side < NR_SIDES; side++) {
		struct share share = change->sides[side];
		struct json_object *part = json_new_object();

		json_set(part, "count", json_number(share.count));
		json_set(part, "total", json_number(share.total));
		json_set(part, "share",
			 share.total ? json_real(100 * share_fraction(share),
						 DIGITS) :
				       NULL);
		json_set(object, side_names[side], part);
	}
	json_set(object, "change", json_real(share_growth(change), DIGITS));
	json_set(object, "trend", json_text(trends[change->trend]));
	if (tripped)
		json_set(object, "tripped", json_flag(true));
	return object;
}

static struct json_object *json_shares(const struct section_change *section)
{
	struct json_object *shares = json_new_object();

	for (enum share_kind kind = 0; kind < NR_SHARE_KINDS; kind++) {
		if (share_applies(kind, section->tracker))
			json_set(shares, share_names[kind],
				 json_share(&section->shares[kind],
					    section->tripped[kind]));
	}
	return shares;
}

static void put_rows(struct json_stream *stream,
		     const struct section_change *section)
{
	const struct groups keys = { .by = section->by };
	struct table *table = json_table(&keys, section->tracker, false);

	json_open(stream, "rows", '[');
	for (size_t i = 0; i < section->nr_rows && !ferror(stream->file); i++) {
		const struct row_change *row = &section->rows[i];
		const struct group group = { .row = row->row,
					     .labels = row->labels };
		struct json_object *object = json_new_object();

		json_set_cells(object, table, NODE_CELLS, &group);
		set_change(object, &row->change);
		json_set_cells(object, table, KEY_CELLS, &group);
		json_put(stream, NULL, object);
	}
	json_close(stream, ']');
	json_put_omitted(stream, "rows_omitted", section->omitted);
	table_free(table);
}

static void put_section(struct json_stream *stream,
			const struct section_change *section)
{
	if (section->unavailable) {
		json_put(stream, "rows", NULL);
		json_put(stream, "shares", NULL);
		json_put(stream, "summary", NULL);
		json_put(stream, "unavailable",
			 json_text(section->unavailable));
		return;
	}
	json_put(stream, "shares", json_shares(section));
	json_put(stream, "summary", json_totals(section));
	put_rows(stream, section);
}

static void put_finding_changes(struct json_stream *stream,
				const struct finding_changes *changes)
{
	static const char *const statuses[NR_CHANGE_STATUSES] = {
		[CHANGE_NEW] = "new",
		[CHANGE_REMAINS] = "remains",
		[CHANGE_CLEARED] = "cleared",
		[CHANGE_NOT_COMPARED] = "not_compared",
	};

	json_open(stream, "findings", '[');
	for (size_t i = 0; i < changes->count; i++) {
		const struct finding_change *change = &changes->items[i];
		struct json_object *object = json_new_object();

		json_set(object, "kind",
			 json_text(finding_types[change->kind].name));
		json_set(object, "status", json_text(statuses[change->status]));
		json_set(object, "old",
			 change->old ? json_finding(change->old) : NULL);
		json_set(object, "new",
			 change->new ? json_finding(change->new) : NULL);
		json_put(stream, NULL, object);
	}
	json_close(stream, ']');
}

void json_diff(FILE *file, const struct comparison *comparison)
{
	bool limited = comparison->has_limit;
	struct json_stream stream;

	json_begin(&stream, file);
	for (enum side side = 0; side < NR_SIDES; side++)
		json_put(&stream, side_names[side],
			 json_side(comparison, side));
	json_put(&stream, "fail_above",
		 limited ? json_real(comparison->limit, DIGITS) : NULL);
	json_put(&stream, "tripped",
		 limited ? json_flag(comparison->tripped) : NULL);

	json_put_strings(&stream, "warnings", &comparison->warnings);
	put_finding_changes(&stream, &comparison->findings);

	for (size_t i = 0; i < comparison->nr_sections; i++) {
		const struct section_change *section = &comparison->sections[i];

		json_open(&stream, trackers[section->tracker].name, '{');
		put_section(&stream, section);
		json_close(&stream, '}');
	}
	json_end(&stream);
}
