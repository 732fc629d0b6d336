// SPDX-License-Identifier: GPL-2.0

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "gc/gc.h"

/* How full a table is, in eighths. */
#define CROWDED	2
#define HALF	4
#define PRESSED	7

/* A pass is followed by this many times its length of rest. */
#define REST_FACTOR	3
/* And while passes leave a table pressed, by more and more. */
#define LEAST_BACKOFF	(HZ / 10)
#define MOST_BACKOFF	(16 * HZ)

#define READER_SILENCE	HZ
#define READERS_LIMIT	(10 * HZ)

#define ALL_TABLES	(BIT(MN_NR_TABLES) - 1)
#define OWNER_TABLES	(BIT(MN_OWNERS) | BIT(MN_CGROUPS))
/* These are small, and what the live memory of tasks that are gone pins most. */
#define TASK_TABLES	(BIT(MN_OWNERS) | BIT(MN_USER_SITES))
/* To give up an owner's names makes no room in the other tables. */
#define OWNED_TABLES	(OWNER_TABLES | BIT(MN_ORIGINS) | BIT(MN_COHORTS) | BIT(MN_OUTCOMES))

static const struct {
	unsigned long tables;
	unsigned int eighths;
} level_needs[MN_NR_FOLD_LEVELS] = {
	[MN_FOLD_TASKS]		= { ALL_TABLES, CROWDED },
	[MN_FOLD_CGROUPS]	= { OWNED_TABLES, HALF },
	[MN_FOLD_LIVE]		= { TASK_TABLES, HALF },
	[MN_FOLD_CLIENTS]	= { ALL_TABLES, PRESSED },
	[MN_FOLD_BARE]		= { OWNED_TABLES, PRESSED },
};

static struct workqueue_struct *workqueue;

/* In jiffies, written under mn_lock. */
static unsigned long rested_at, due_at, backoff, yielding_since;
static bool yielding_to_readers;

static void tidy(struct work_struct *work);
static DECLARE_DELAYED_WORK(tidy_work, tidy);

static unsigned long time_until(unsigned long when)
{
	return max_t(long, when - jiffies, 0);
}

static void queue_for_alarm(struct irq_work *work)
{
	queue_delayed_work(workqueue, &tidy_work, time_until(READ_ONCE(due_at)));
}

static DEFINE_IRQ_WORK(alarm_work, queue_for_alarm);

static bool is_above(const atomic_t *used, u32 limit, unsigned int eighths)
{
	return 8ULL * atomic_read(used) >= (u64)limit * eighths;
}

/* Whether any of @tables, a mask of enum mn_table_type, is that full on any node. */
static bool any_is_above(unsigned long tables, unsigned int eighths)
{
	const struct mn_store *store;
	unsigned int type;

	mn_for_each_store(store)
		for_each_set_bit(type, &tables, MN_NR_TABLES)
			if (is_above(&store->tables[type].used[MN_POOL_COMMON],
				     store->tables[type].shape.limits[MN_POOL_COMMON], eighths))
				return true;
	return false;
}

/* A hold with a scope has its share of the scoped pool still to come. */
static bool is_running_out(const struct mn_hold *hold, unsigned int eighths)
{
	const unsigned int slot = mn_hold_index(hold);
	const struct mn_store *store;
	const struct mn_table *table;

	if (mn_scope_kind(slot) == MN_SCOPE_SYSTEM)
		return true;
	mn_for_each_store(store)
		for (table = store->tables; table < store->tables + MN_NR_TABLES; table++)
			if (is_above(&table->charged[slot], table->shape.limits[MN_POOL_SCOPED] / 2,
				     eighths))
				return true;
	return false;
}

static bool any_is_spared(void)
{
	const struct mn_hold *hold;

	mn_for_each_hold(hold)
		if (hold->first_epoch && !hold->standing && !is_running_out(hold, HALF))
			return true;
	return false;
}

static bool is_alone(const struct mn_hold *hold)
{
	const struct mn_hold *other;

	mn_for_each_hold(other)
		if (other != hold && other->first_epoch)
			return false;
	return true;
}

/* The scoped pool guards a hold against others' rows, and not against its own. */
static bool must_yield(const struct mn_hold *hold, enum mn_fold_level level)
{
	if (hold->standing)
		return true;
	if (level == MN_FOLD_LIVE)
		return is_alone(hold) || is_running_out(hold, HALF);
	return level > MN_FOLD_LIVE && is_running_out(hold, PRESSED);
}

static void fold_at(enum mn_fold_level level)
{
	struct mn_fold fold = {
		.level = level,
		.eager = level >= MN_FOLD_LIVE || any_is_above(OWNER_TABLES, HALF),
	};
	const struct mn_hold *hold;

	mn_for_each_hold(hold)
		if (must_yield(hold, level))
			fold.yielding |= BIT(mn_hold_index(hold));

	mn_holds_flush();
	mn_fold_prepare(&fold);
	mn_gc_rows(&fold);
	mn_gc_cohorts(U64_MAX, &fold);
	mn_gc_unreferenced(any_is_above(BIT(MN_FRAMES), HALF));
}

static void rearm(void)
{
	enum mn_table_type type;
	struct mn_store *store;
	u32 index;

	mn_for_each_store(store) {
		for (type = 0; type < MN_NR_TABLES; type++) {
			struct mn_table *table = &store->tables[type];

			for (index = 1; index <= mn_table_top(table) &&
			     atomic_read(&table->used[MN_POOL_SCOPED]); index++) {
				if (mn_table_peek(table, index))
					mn_table_unscope(table, index);
				cond_resched();
			}
			mn_store_set_gc_threshold(table);
		}
	}
	WRITE_ONCE(mn_gc_requested, false);
}

static void notify_clients(void)
{
	struct mn_hold *hold;

	mn_for_each_hold(hold)
		if (hold->notify && !hold->notified)
			hold->notified = hold->notify(hold);
}

/* A pass would restart a reader's dump, or take away names that it is about to ask for. */
static bool yields_to_reader(void)
{
	const struct mn_hold *hold;
	bool reading = false;

	mn_for_each_hold(hold)
		reading |= hold->unconfirmed && time_until(hold->read_at + READER_SILENCE);
	if (!yielding_to_readers)
		yielding_since = jiffies;
	yielding_to_readers = reading && time_until(yielding_since + READERS_LIMIT);
	return yielding_to_readers;
}

/* The last level waits for a second pass, since clients may make room when they are asked. */
static enum mn_fold_level deepest_level(bool is_due)
{
	if (!is_due)
		return MN_FOLD_CGROUPS;
	return backoff ? MN_FOLD_BARE : MN_FOLD_CLIENTS;
}

/* A pass that is not due is one that a client's CONFIRM has brought forward. */
static void make_room(void)
{
	const bool is_due = !time_until(due_at);
	const unsigned long start = jiffies;
	enum mn_fold_level level;

	for (level = 0; level <= deepest_level(is_due); level++)
		if (any_is_above(level_needs[level].tables, level_needs[level].eighths))
			fold_at(level);
	if (is_due && READ_ONCE(mn_gc_requested) && any_is_above(ALL_TABLES, CROWDED))
		notify_clients();

	rested_at = jiffies + REST_FACTOR * (jiffies - start) + 1;
	if (!any_is_above(ALL_TABLES, PRESSED))
		backoff = 0;
	else if (is_due && any_is_spared())
		backoff = LEAST_BACKOFF;	/* its share must not run out unseen */
	else if (is_due)
		backoff = clamp_t(unsigned long, 2 * backoff, LEAST_BACKOFF, MOST_BACKOFF);
	if (is_due || !backoff)
		WRITE_ONCE(due_at, rested_at + backoff);
	rearm();
}

static void tidy(struct work_struct *work)
{
	mutex_lock(&mn_lock);
	if (time_until(rested_at))
		queue_delayed_work(workqueue, &tidy_work, time_until(rested_at));
	else if (yields_to_reader())
		queue_delayed_work(workqueue, &tidy_work, READER_SILENCE / 10);
	else
		make_room();
	mutex_unlock(&mn_lock);
}

/* The client has all the rows that it was sent, so there may be some to drop now. */
void mn_gc_confirm(struct mn_hold *hold)
{
	hold->unconfirmed = false;
	hold->notified = false;
	if (hold->standing ? yielding_to_readers : any_is_above(ALL_TABLES, CROWDED))
		mod_delayed_work(workqueue, &tidy_work, time_until(rested_at));
}

/* New tables owe nothing to the trouble of the last ones. */
void mn_gc_reset(void)
{
	backoff = 0;
	WRITE_ONCE(due_at, jiffies);
	cancel_delayed_work(&tidy_work);
	WRITE_ONCE(mn_gc_requested, false);
}

int __init mn_gc_init(void)
{
	mn_store_register_gc(&alarm_work);
	workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 1);
	return workqueue ? 0 : -ENOMEM;
}

/* No probe may be running. */
void mn_gc_exit(void)
{
	irq_work_sync(&alarm_work);
	cancel_delayed_work_sync(&tidy_work);
	destroy_workqueue(workqueue);
}
