// SPDX-License-Identifier: GPL-2.0
/*
 * Frees cohorts, of which each window makes new ones. Most become empty soon,
 * and are simply released. The others are merged once their keys are equal for
 * every hold. A merge has to visit the record of every page and object, so it
 * waits until it would free a fair part of a table.
 *
 * Probes run meanwhile, and may have found a cohort just before it was
 * unlinked. So each step is followed by a flush, which also waits for them.
 */

#include "alloc/tracker.h"
#include "core/cpubuf.h"
#include "gc/gc.h"

/* A migration may be inserting a cohort of an old epoch, so the id has to be old too. */
static bool is_collectable(const struct mn_cohort *cohort, u64 epoch)
{
	return cohort->key.epoch < epoch && cohort->entry.id < mn_holds_mark() && !cohort->forward;
}

static void retire(const struct mn_walk *walk, struct mn_cohort *cohort)
{
	mn_table_unlink(walk->table, walk->index);
	cohort->retired = true;
}

/*
 * One CPU can free weight that another has yet to flush. That other CPU set ->reweighed
 * before its cmpxchg() of the cell, and the free reached the count with a release.
 */
static bool is_empty(const struct mn_cohort *cohort)
{
	return !atomic64_read_acquire(&cohort->live.count) && !READ_ONCE(cohort->reweighed);
}

static void release_empty(u64 epoch)
{
	struct mn_cohort *cohort;
	struct mn_walk walk;
	bool found = false;

	mn_for_each_entry(cohort, walk, MN_COHORTS) {
		if (!is_collectable(cohort, epoch) || atomic64_read(&cohort->live.count))
			continue;
		/* The flush below brings in the weight that is buffered now. */
		WRITE_ONCE(cohort->reweighed, false);
		retire(&walk, cohort);
		found = true;
	}
	if (!found)
		return;

	/* One that has filled again stays unlinked, which does no harm. */
	mn_cpubufs_flush();
	mn_for_each_entry(cohort, walk, MN_COHORTS)
		if (cohort->retired && !is_empty(cohort))
			cohort->retired = false;

	/* A merge of objects or a sample may have read a record just before its last free. */
	mn_cpubufs_flush();
	mn_for_each_entry(cohort, walk, MN_COHORTS)
		if (cohort->retired)
			mn_table_release(walk.table, walk.index);
}

static struct mn_cohort_key merged_key(const struct mn_cohort *cohort,
				       const struct mn_gc_pass *pass)
{
	struct mn_cohort_key key = cohort->key;

	key.holds &= mn_holds_since(key.epoch);
	key.epoch = mn_holds_epoch_floor(key.epoch);
	if (pass)
		key.origin = mn_coarsen_live_origin(pass, key.origin, key.holds);
	return key;
}

static bool is_mergeable(const struct mn_cohort *cohort, u64 epoch, const struct mn_gc_pass *pass)
{
	struct mn_cohort_key key;

	if (!is_collectable(cohort, epoch))
		return false;
	key = merged_key(cohort, pass);
	return cohort->entry.unlinked || memcmp(&key, &cohort->key, sizeof(key));
}

/* Whether more than 1 / @fraction of @pool is in use. */
static bool is_crowded(const struct mn_table *table, enum mn_pool pool, unsigned int fraction)
{
	return atomic_read(&table->used[pool]) > table->shape.limits[pool] / fraction;
}

static bool any_is_crowded(void)
{
	struct mn_store *store;
	enum mn_pool pool;

	mn_for_each_store(store)
		for (pool = 0; pool < MN_NR_POOLS; pool++)
			if (is_crowded(&store->tables[MN_COHORTS], pool, 8))
				return true;
	return false;
}

/* Whether enough of some pool on some node is mergeable. */
static bool merge_pays(u64 epoch, const struct mn_gc_pass *pass)
{
	const unsigned int fraction = pass && pass->eager ? 256 : 8;
	const struct mn_table *counted = NULL;
	const struct mn_cohort *cohort;
	u32 mergeable[MN_NR_POOLS];
	struct mn_walk walk;

	mn_for_each_entry(cohort, walk, MN_COHORTS) {
		const enum mn_pool pool = cohort->entry.pool;

		if (walk.table != counted)
			memset(mergeable, 0, sizeof(mergeable));
		counted = walk.table;
		mergeable[pool] += is_mergeable(cohort, epoch, pass);
		if (mergeable[pool] > walk.table->shape.limits[pool] / fraction &&
		    (pass || is_crowded(walk.table, pool, 4)))
			return true;
	}
	return false;
}

/* The first cohort to get a key is linked again, and the later ones forward to it. */
static void rekey(const struct mn_walk *walk, struct mn_cohort *cohort, struct mn_cohort_key key)
{
	u32 first;

	WRITE_ONCE(cohort->key.epoch, key.epoch);
	WRITE_ONCE(cohort->key.origin, key.origin);
	WRITE_ONCE(cohort->key.holds, key.holds);
	first = mn_table_find(walk->table, &cohort->key);
	if (first) {
		WRITE_ONCE(cohort->forward, mn_ref(walk->store, first));
	} else {
		cohort->retired = false;
		mn_table_relink(walk->table, walk->index);
	}
}

static void merge_cohorts(u64 epoch, const struct mn_gc_pass *pass)
{
	struct mn_cohort *cohort;
	struct mn_walk walk;

	mn_for_each_entry(cohort, walk, MN_COHORTS)
		if (is_mergeable(cohort, epoch, pass))
			retire(&walk, cohort);

	mn_cpubufs_flush();
	mn_for_each_entry(cohort, walk, MN_COHORTS)
		if (cohort->retired)
			rekey(&walk, cohort, merged_key(cohort, pass));

	mn_cpubufs_flush();
	mn_for_each_entry(cohort, walk, MN_COHORTS) {
		if (!cohort->retired)
			continue;
		cohort->retired = false;
		mn_counts_add(&mn_cohort_of(cohort->forward)->live,
			      atomic64_xchg(&cohort->live.count, 0),
			      atomic64_xchg(&cohort->live.slack, 0));
	}
	mn_store_interrupt_dumps();
}

/* Returns false if a signal interrupted it. The next call then starts again. */
static bool release_forwarded(void)
{
	const struct mn_cohort *cohort;
	struct mn_walk walk;

	mn_for_each_entry(cohort, walk, MN_COHORTS)
		if (cohort->forward)
			break;
	if (!cohort)
		return true;
	if (!mn_trackers_forward())
		return false;

	mn_cpubufs_flush();
	mn_for_each_entry(cohort, walk, MN_COHORTS)
		if (cohort->forward)
			mn_table_release(walk.table, walk.index);
	return true;
}

/* Collect the cohorts older than @epoch, after mn_holds_flush(). With no @pass, origins stay. */
void mn_gc_cohorts(u64 epoch, const struct mn_gc_pass *pass)
{
	lockdep_assert_held(&mn_lock);
	if ((!pass && !any_is_crowded()) || !release_forwarded())
		return;

	release_empty(epoch);
	if (merge_pays(epoch, pass)) {
		merge_cohorts(epoch, pass);
		release_forwarded();
	}
}

/* @tracker has stopped and freed its records, so none of its memory counts as live any more. */
void mn_gc_forget_tracker(enum memnode_tracker tracker)
{
	struct mn_cohort *cohort;
	struct mn_walk walk;

	mn_cpubufs_flush();
	mn_for_each_entry(cohort, walk, MN_COHORTS) {
		if (mn_origin_of(cohort)->key.tracker != tracker)
			continue;
		atomic64_set(&cohort->live.count, 0);
		atomic64_set(&cohort->live.slack, 0);
	}
}
