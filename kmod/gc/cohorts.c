// SPDX-License-Identifier: GPL-2.0
/*
 * Each window makes new cohorts. Most empty soon, and can simply go. Those
 * that keep some memory are merged with others of their home, once no hold can
 * tell their epochs apart and their origins fold into one. That costs a sweep
 * over all records, so it waits until the table is crowded.
 *
 * Probes go on meanwhile. They may have found a cohort just before it was
 * unlinked, so each step is followed by a flush, which also waits for them.
 */

#include <linux/sched.h>

#include "alloc/tracker.h"
#include "core/cpubuf.h"
#include "core/holds.h"
#include "gc/gc.h"

struct pass {
	u64 epoch;			/* cohorts from this one on are left alone */
	const struct mn_fold *fold;	/* or NULL, to keep the origins */
	struct mn_store *store;
	struct mn_table *table;
	u32 index;
	u32 picked[MN_NR_POOLS];
	enum memnode_tracker tracker;
};

typedef void visit_fn(struct pass *pass, struct mn_cohort *cohort);

static void visit_store(struct pass *pass, struct mn_store *store, visit_fn *visit)
{
	pass->store = store;
	pass->table = &store->tables[MN_COHORTS];
	for (pass->index = 1; pass->index <= mn_table_top(pass->table); pass->index++) {
		struct mn_cohort *cohort = mn_table_peek(pass->table, pass->index);

		if (cohort)
			visit(pass, cohort);
		cond_resched();
	}
}

/* Returns how many cohorts @visit picked. */
static u32 visit_all(struct pass *pass, visit_fn *visit)
{
	struct mn_store *store;

	memset(pass->picked, 0, sizeof(pass->picked));
	mn_for_each_store(store)
		visit_store(pass, store, visit);
	return pass->picked[MN_POOL_COMMON] + pass->picked[MN_POOL_SCOPED] +
	       pass->picked[MN_POOL_OVERFLOW];
}

/*
 * A migration may be inserting a cohort of an old epoch right now; any that
 * is older than the last flush is settled.
 */
static bool is_settled(const struct pass *pass, const struct mn_cohort *cohort)
{
	return cohort->key.epoch < pass->epoch && cohort->entry.id < mn_holds_mark() &&
	       !cohort->forward;
}

static void retire(struct pass *pass, struct mn_cohort *cohort)
{
	mn_table_unlink(pass->table, pass->index);
	cohort->retired = true;
	pass->picked[cohort->entry.pool]++;
}

static void retire_if_empty(struct pass *pass, struct mn_cohort *cohort)
{
	if (is_settled(pass, cohort) && !atomic64_read(&cohort->live.count)) {
		/* The flush that follows brings in what lanes hold now. */
		WRITE_ONCE(cohort->reweighed, false);
		retire(pass, cohort);
	}
}

/*
 * Weight can be freed on one CPU while another's lane still holds it. That one marked the
 * cohort before its cmpxchg() of the cell, and the free reached the count with a release.
 */
static bool is_empty(const struct mn_cohort *cohort)
{
	return !atomic64_read_acquire(&cohort->live.count) && !READ_ONCE(cohort->reweighed);
}

/* One that has filled again stays unlinked, which does no harm. */
static void spare_unless_empty(struct pass *pass, struct mn_cohort *cohort)
{
	if (cohort->retired && !is_empty(cohort))
		cohort->retired = false;
}

static void release_retired(struct pass *pass, struct mn_cohort *cohort)
{
	if (cohort->retired)
		mn_table_release(pass->table, pass->index);
}

static void release_empty(struct pass *pass)
{
	if (!visit_all(pass, retire_if_empty))
		return;
	mn_cpubufs_flush();
	visit_all(pass, spare_unless_empty);
	/* A merge or a sample may have read a record just before its last free. */
	mn_cpubufs_flush();
	visit_all(pass, release_retired);
}

static struct mn_cohort_key merged_key(const struct pass *pass, const struct mn_cohort *cohort)
{
	struct mn_cohort_key key = cohort->key;

	key.holds &= mn_holds_since(key.epoch);
	key.epoch = mn_holds_epoch_floor(key.epoch);
	if (pass->fold)
		key.origin = mn_fold_live_origin(pass->fold, key.origin, key.holds);
	return key;
}

static bool is_mergeable(const struct pass *pass, const struct mn_cohort *cohort)
{
	struct mn_cohort_key key;

	if (!is_settled(pass, cohort))
		return false;
	key = merged_key(pass, cohort);
	return cohort->entry.unlinked || memcmp(&key, &cohort->key, sizeof(key));
}

static void count_mergeable(struct pass *pass, struct mn_cohort *cohort)
{
	pass->picked[cohort->entry.pool] += is_mergeable(pass, cohort);
}

static void retire_if_mergeable(struct pass *pass, struct mn_cohort *cohort)
{
	if (is_mergeable(pass, cohort))
		retire(pass, cohort);
}

/* The first with a key keeps its place; the rest name it as their heir. */
static void join_band(struct pass *pass, struct mn_cohort *cohort)
{
	struct mn_cohort_key key;
	u32 forward;

	if (!cohort->retired)
		return;
	key = merged_key(pass, cohort);
	WRITE_ONCE(cohort->key.epoch, key.epoch);
	WRITE_ONCE(cohort->key.origin, key.origin);
	WRITE_ONCE(cohort->key.holds, key.holds);
	forward = mn_table_find(pass->table, &cohort->key);
	if (forward) {
		WRITE_ONCE(cohort->forward, mn_ref(pass->store, forward));
	} else {
		cohort->retired = false;
		mn_table_relink(pass->table, pass->index);
	}
}

static void bequeath(struct pass *pass, struct mn_cohort *cohort)
{
	if (!cohort->retired)
		return;
	cohort->retired = false;
	mn_counts_add(&mn_cohort_of(cohort->forward)->live, atomic64_xchg(&cohort->live.count, 0),
		      atomic64_xchg(&cohort->live.slack, 0));
}

static void count_merged(struct pass *pass, struct mn_cohort *cohort)
{
	pass->picked[cohort->entry.pool] += !!cohort->forward;
}

static void release_merged(struct pass *pass, struct mn_cohort *cohort)
{
	if (cohort->forward)
		mn_table_release(pass->table, pass->index);
}

static bool is_crowded(const struct mn_table *table, enum mn_pool pool, unsigned int fraction)
{
	return atomic_read(&table->used[pool]) > table->shape.limits[pool] / fraction;
}

static bool any_crowded(void)
{
	struct mn_store *store;
	enum mn_pool pool;

	mn_for_each_store(store)
		for (pool = 0; pool < MN_NR_POOLS; pool++)
			if (is_crowded(&store->tables[MN_COHORTS], pool, 8))
				return true;
	return false;
}

static bool merge_pays(struct pass *pass)
{
	const unsigned int fraction = pass->fold && pass->fold->eager ? 256 : 8;
	struct mn_store *store;
	enum mn_pool pool;

	mn_for_each_store(store) {
		memset(pass->picked, 0, sizeof(pass->picked));
		visit_store(pass, store, count_mergeable);
		for (pool = 0; pool < MN_NR_POOLS; pool++)
			if ((pass->fold || is_crowded(pass->table, pool, 4)) &&
			    pass->picked[pool] > pass->table->shape.limits[pool] / fraction)
				return true;
	}
	return false;
}

static void merge(struct pass *pass)
{
	visit_all(pass, retire_if_mergeable);
	mn_cpubufs_flush();
	visit_all(pass, join_band);
	mn_cpubufs_flush();
	visit_all(pass, bequeath);
	mn_store_interrupt_dumps();
}

/* Returns false if a signal cut the sweep short; the next call does it again. */
static bool sweep(struct pass *pass)
{
	if (!visit_all(pass, count_merged))
		return true;
	if (!mn_trackers_forward())
		return false;
	mn_cpubufs_flush();
	visit_all(pass, release_merged);
	return true;
}

/* Call after mn_holds_flush(), for the cohorts older than @epoch. @fold may be NULL. */
void mn_gc_cohorts(u64 epoch, const struct mn_fold *fold)
{
	struct pass pass = { .epoch = epoch, .fold = fold };

	if ((!fold && !any_crowded()) || !sweep(&pass))
		return;

	release_empty(&pass);
	if (merge_pays(&pass)) {
		merge(&pass);
		sweep(&pass);
	}
}

static void empty_if_of_tracker(struct pass *pass, struct mn_cohort *cohort)
{
	if (mn_origin_of(cohort)->key.tracker != pass->tracker)
		return;
	atomic64_set(&cohort->live.count, 0);
	atomic64_set(&cohort->live.slack, 0);
}

/* @tracker has stopped and its records are gone, so nothing of it is live. */
void mn_cohorts_clear(enum memnode_tracker tracker)
{
	struct pass pass = { .tracker = tracker };

	mn_cpubufs_flush();
	visit_all(&pass, empty_if_of_tracker);
}
