// SPDX-License-Identifier: GPL-2.0
/*
 * A row owes its count to each hold in its audience. The debt is settled when
 * the hold confirms having read that count, or when the count is carried to a
 * folded row. It can be carried only for a hold that has seen none of it, or
 * that does not subtract. A row is first unlinked, so that its count is final.
 */

#include "hold.h"
#include "lane.h"
#include "reclaim.h"
#include "rows.h"

static const enum mn_table_type row_types[] = { MN_OUTCOMES, MN_ORIGINS };

/* What origins and outcomes have in common. */
struct row {
	struct mn_entry *entry;
	struct mn_row_counts *row_counts;
	u16 *holds;
};

union row_key {
	struct mn_origin_key origin;
	struct mn_outcome_key outcome;
};

static_assert(sizeof(struct mn_origin_key) == sizeof(struct mn_outcome_key));

static struct row row_of(enum mn_table_type type, void *entry)
{
	struct mn_outcome *outcome = entry;
	struct mn_origin *origin = entry;

	if (type == MN_ORIGINS)
		return (struct row) { entry, &origin->allocated, &origin->key.holds };
	return (struct row) { entry, &outcome->row_counts, &outcome->key.holds };
}

static union row_key folded_key(const struct mn_fold *fold, const struct mn_walk *walk,
				const void *entry, u16 holds)
{
	const struct mn_outcome *outcome = entry;
	const struct mn_origin *origin = entry;
	union row_key key;

	if (walk->type == MN_ORIGINS) {
		key.origin = mn_fold_origin(fold, walk->store, origin->key);
		key.origin.holds = holds;
	} else {
		key.outcome = mn_fold_outcome(fold, walk->store, outcome->key);
		key.outcome.holds = holds;
	}
	return key;
}

static s64 count_of(struct row row)
{
	return max_t(s64, row.row_counts->reported, atomic64_read(&row.row_counts->counts.count));
}

/* The holds that @row owes; @carriable gets those for which it may be folded. */
static u16 holds_unserved(const struct mn_fold *fold, struct row row, u16 *carriable)
{
	const unsigned long holds = count_of(row) ? *row.holds : 0;
	const u16 readers = count_of(row) == row.row_counts->reported ? row.entry->notes : 0;
	unsigned int slot;
	u16 owed = 0;

	*carriable = 0;
	for_each_set_bit(slot, &holds, MN_MAX_HOLDS) {
		const struct mn_hold *hold = &mn_holds[slot];

		if (!hold->standing && !hold->unconfirmed && (readers & BIT(slot)))
			continue;
		owed |= BIT(slot);
		if (hold->standing ||
		    (fold->level >= MN_FOLD_CLIENTS && row.entry->id >= hold->unread_id))
			*carriable |= fold->yielding & BIT(slot);
	}
	return owed;
}

static bool can_close(const struct mn_fold *fold, const struct mn_walk *walk, struct row row)
{
	u16 carriable, owed = holds_unserved(fold, row, &carriable);
	union row_key key;

	if (!owed || owed != carriable)
		return !owed;
	key = folded_key(fold, walk, row.entry, *row.holds);
	return memcmp(&key, row.entry + 1, sizeof(key));
}

static void carry_series(struct mn_outcome *forward, const struct mn_outcome *outcome)
{
	const struct mn_series series = outcome->series;
	const u32 last = READ_ONCE(forward->series.last);

	if (series.last && (!last || time_after32(series.last, last))) {
		WRITE_ONCE(forward->series.first, series.first);
		WRITE_ONCE(forward->series.last, series.last);
	}
}

/* Returns false if there is no room for the folded row. */
static bool carry(const struct mn_fold *fold, const struct mn_walk *walk, struct row row, u16 holds)
{
	const union row_key key = folded_key(fold, walk, row.entry, holds);
	const u32 ref = mn_intern(walk->store, walk->type, &key, MN_QUOTA_HEADROOM);
	struct mn_row_counts *forward;

	if (ref == MN_REF_FULL)
		return false;
	if (walk->type == MN_OUTCOMES)
		carry_series(mn_deref(MN_OUTCOMES, ref), (const void *)row.entry);
	forward = row_of(walk->type, mn_deref(walk->type, ref)).row_counts;
	mn_counts_add(&forward->counts, count_of(row), atomic64_read(&row.row_counts->counts.slack));
	return true;
}

/* An origin that owes nothing stays as long as something refers to it. */
static void settle(const struct mn_fold *fold, const struct mn_walk *walk, struct row row)
{
	u16 carriable, owed = holds_unserved(fold, row, &carriable);

	if (carriable && carry(fold, walk, row, carriable)) {
		owed &= ~carriable;
		mn_store_interrupt_dumps();
	}
	WRITE_ONCE(*row.holds, owed);
	if (!owed && walk->type == MN_OUTCOMES)
		mn_table_release(walk->table, walk->index);
}

static bool is_settled(const struct mn_entry *entry)
{
	return entry->id < mn_holds_mark();
}

/* Call after mn_holds_flush(). */
void mn_gc_rows(const struct mn_fold *fold)
{
	struct mn_entry *entry;
	struct mn_walk walk;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(row_types); i++) {
		mn_for_each_entry(entry, walk, row_types[i]) {
			const struct row row = row_of(walk.type, entry);

			if (is_settled(entry) && *row.holds && !entry->unlinked &&
			    can_close(fold, &walk, row))
				mn_table_unlink(walk.table, walk.index);
		}
	}
	mn_cpubufs_flush();
	for (i = 0; i < ARRAY_SIZE(row_types); i++)
		mn_for_each_entry(entry, walk, row_types[i])
			if (is_settled(entry) && entry->unlinked)
				settle(fold, &walk, row_of(walk.type, entry));
}

/* No probe counts for @hold any more. The next hold in its slot is to start with no rows. */
void mn_gc_forget_hold(unsigned int hold)
{
	struct mn_entry *entry;
	struct mn_walk walk;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(row_types); i++) {
		mn_for_each_entry(entry, walk, row_types[i]) {
			u16 *holds = row_of(walk.type, entry).holds;

			if (!(*holds & BIT(hold)))
				continue;
			mn_table_unlink(walk.table, walk.index);
			WRITE_ONCE(*holds, *holds & ~BIT(hold));
		}
	}
}
