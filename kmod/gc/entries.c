// SPDX-License-Identifier: GPL-2.0
/*
 * A row owes its count to each hold in its audience. The debt is settled when
 * the hold confirms having read that count, or when the count is carried to a
 * folded row. It can be carried only for a hold that has seen none of it, or
 * that does not subtract. A row is first unlinked, so that its count is final.
 */

#include "access/sampler.h"
#include "core/cpubuf.h"
#include "core/holds.h"
#include "core/stack/stack.h"
#include "gc/gc.h"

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

/*
 * Frees the origins and names that nothing refers to, while probes go on.
 *
 * A probe gets a ref by a lookup, from its lane, or from an entry that has it.
 * Unlinking the candidates and then flushing ends the first two ways, so a
 * second search for references is final.
 */

static void rescue_parts(enum mn_table_type type, const void *entry);

/* The chains of frames and cgroups are followed here, so that the recursion is shallow. */
static void rescue(enum mn_table_type type, u32 ref)
{
	while (ref) {
		struct mn_entry *entry = mn_deref(type, ref);

		if (!entry->unused)
			return;
		entry->unused = false;
		if (type == MN_FRAMES) {
			ref = container_of(entry, struct mn_frame, entry)->key.caller;
		} else if (type == MN_CGROUPS) {
			ref = container_of(entry, struct mn_cgroup, entry)->body.parent;
		} else {
			rescue_parts(type, entry);
			return;
		}
	}
}

static void rescue_parts(enum mn_table_type type, const void *entry)
{
	const struct mn_outcome *outcome = entry;
	const struct mn_origin *origin = entry;

	switch (type) {
	case MN_FRAMES:
		rescue(MN_FRAMES, ((const struct mn_frame *)entry)->key.caller);
		break;
	case MN_OWNERS:
		rescue(MN_CGROUPS, ((const struct mn_owner *)entry)->key.cgroup);
		break;
	case MN_CGROUPS:
		rescue(MN_CGROUPS, ((const struct mn_cgroup *)entry)->body.parent);
		break;
	case MN_ORIGINS:
		rescue(MN_FRAMES, origin->key.stack);
		rescue(MN_OWNERS, origin->key.owner);
		rescue(MN_USER_SITES, origin->key.user_site);
		rescue(MN_CACHES, origin->key.cache);
		break;
	case MN_COHORTS:
		rescue(MN_ORIGINS, ((const struct mn_cohort *)entry)->key.origin);
		break;
	case MN_OUTCOMES:
		rescue(MN_ORIGINS, outcome->key.origin);
		rescue(MN_FRAMES, outcome->key.stack);
		rescue(MN_OWNERS, outcome->key.owner);
		break;
	default:
		break;
	}
}

/* A row may be changing, so this may be half of one ref and half of another. */
static void rescue_unsteady(enum mn_table_type type, u32 ref)
{
	const struct mn_store *store = mn_store_from(mn_ref_node(ref));

	if (store && store->node == mn_ref_node(ref) &&
	    mn_ref_index(ref) <= mn_table_top(&store->tables[type]))
		rescue(type, ref);
}

static void rescue_sampled(const struct mn_topk *topk)
{
	u32 i;

	for (i = 0; topk && i < topk->nr_rows; i++) {
		const struct mn_access_key *key = &topk->rows[i].key;

		rescue_unsteady(MN_OWNERS, READ_ONCE(key->owner));
		rescue_unsteady(MN_ORIGINS, READ_ONCE(key->origin));
		rescue_unsteady(MN_CACHES, READ_ONCE(key->cache));
	}
	cond_resched();
}

static void rescue_all(void)
{
	const struct mn_entry *entry;
	enum mn_table_type type;
	unsigned int hold, cpu;
	struct mn_walk walk;

	for (type = 0; type < MN_NR_TABLES; type++)
		mn_for_each_entry(entry, walk, type)
			if (!entry->unused)
				rescue_parts(type, entry);

	for (hold = 0; hold < MN_MAX_HOLDS; hold++) {
		if (!mn_samplers[hold].source)
			continue;
		for_each_possible_cpu(cpu) {
			rescue_sampled(mn_sampler_rows(hold, cpu, false));
			rescue_sampled(mn_sampler_rows(hold, cpu, true));
		}
	}
}

static void pick(enum mn_table_type type)
{
	struct mn_entry *entry;
	struct mn_walk walk;

	mn_for_each_entry(entry, walk, type)
		entry->unused = entry->id < mn_holds_mark() &&
				(type != MN_ORIGINS ||
				 !container_of(entry, struct mn_origin, entry)->key.holds);
}

static void visit_picked(void (*act)(struct mn_table *table, u32 index))
{
	const struct mn_entry *entry;
	enum mn_table_type type;
	struct mn_walk walk;

	for (type = 0; type <= MN_ORIGINS; type++)
		mn_for_each_entry(entry, walk, type)
			if (entry->unused)
				act(walk.table, walk.index);
}

/* Stacks are also held by the memos, and by bulk calls that have not returned yet. */
static void forget_stacks(void)
{
	mn_cpubufs_forget_stacks();
	WRITE_ONCE(mn_frames_generation, mn_frames_generation + 1);
}

void mn_gc_unreferenced(bool frames_too)
{
	enum mn_table_type type;

	for (type = 0; type <= MN_ORIGINS; type++)
		if (type != MN_FRAMES || frames_too)
			pick(type);
	rescue_all();
	visit_picked(mn_table_unlink);

	if (frames_too)
		forget_stacks();
	mn_cpubufs_flush();
	rescue_all();
	visit_picked(mn_table_release);

	/* The lanes remember what found no room, and are to try again. */
	if (!frames_too) {
		mn_cpubufs_flush();
		return;
	}
	mn_cpubufs_forget_stacks();
	mn_symbols_prune();
}
