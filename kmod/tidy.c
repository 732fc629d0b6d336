// SPDX-License-Identifier: GPL-2.0

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "collect.h"
#include "reclaim.h"
#include "reply.h"
#include "rows.h"

/* How full a table is, in eighths. */
#define CROWDED	2
#define HALF	4
#define PRESSED	7

/* A pass is followed by this many times its length of rest. */
#define REST_FACTOR	3
#define FULL_REST	HZ

#define READER_SILENCE	HZ
#define READERS_LIMIT	(10 * HZ)

static const unsigned int level_needs[MN_NR_FOLD_LEVELS] = {
	[MN_FOLD_TASKS]		= CROWDED,
	[MN_FOLD_CGROUPS]	= HALF,
	[MN_FOLD_CLIENTS]	= PRESSED,
	[MN_FOLD_BARE]		= PRESSED,
};

static struct workqueue_struct *workqueue;
static bool alarmed;

/* In jiffies, written under mn_lock. */
static unsigned long rested_at, next_alarm_at, yielding_since;
static bool yielding_to_readers;

static void tidy(struct work_struct *work);
static DECLARE_DELAYED_WORK(tidy_work, tidy);

static unsigned long time_until(unsigned long when)
{
	return max_t(long, when - jiffies, 0);
}

static void queue_for_alarm(struct irq_work *work)
{
	queue_delayed_work(workqueue, &tidy_work, time_until(READ_ONCE(next_alarm_at)));
}

static DEFINE_IRQ_WORK(alarm_work, queue_for_alarm);

void mn_tidy_alarm(void)
{
	if (READ_ONCE(alarmed))
		return;
	WRITE_ONCE(alarmed, true);
	irq_work_queue(&alarm_work);
}

/* For when a quarter of the room that is left has gone. */
void mn_tidy_set_alarm(struct mn_table *table)
{
	const u32 limit = table->shape.limits[MN_POOL_COMMON];
	const u32 used = min_t(u32, atomic_read(&table->used[MN_POOL_COMMON]), limit);

	WRITE_ONCE(table->alarm, used + DIV_ROUND_UP(limit - used, 4));
}

static bool is_above(const atomic_t *used, u32 limit, unsigned int eighths)
{
	return 8ULL * atomic_read(used) >= (u64)limit * eighths;
}

static bool table_is_above(enum mn_table_type type, unsigned int eighths)
{
	const struct mn_store *store;

	mn_for_each_store(store) {
		const struct mn_table *table = &store->tables[type];

		if (is_above(&table->used[MN_POOL_COMMON], table->shape.limits[MN_POOL_COMMON],
			     eighths))
			return true;
	}
	return false;
}

static bool store_is_above(unsigned int eighths)
{
	enum mn_table_type type;

	for (type = 0; type < MN_NR_TABLES; type++)
		if (table_is_above(type, eighths))
			return true;
	return false;
}

/* A hold with a scope has its share of the scoped pool still to come. */
static bool is_running_out(const struct mn_hold *hold)
{
	const unsigned int slot = mn_hold_slot(hold);
	const struct mn_store *store;
	const struct mn_table *table;

	if (mn_scope_kind(slot) == MN_SCOPE_SYSTEM)
		return true;
	mn_for_each_store(store)
		for (table = store->tables; table < store->tables + MN_NR_TABLES; table++)
			if (is_above(&table->charged[slot], table->shape.limits[MN_POOL_SCOPED] / 2,
				     PRESSED))
				return true;
	return false;
}

static void fold_at(enum mn_fold_level level)
{
	struct mn_fold fold = { .level = level };
	const struct mn_hold *hold;

	mn_for_each_hold(hold)
		if (hold->standing || (level >= MN_FOLD_CLIENTS && is_running_out(hold)))
			fold.yielding |= BIT(mn_hold_slot(hold));

	mn_holds_flush();
	mn_fold_prepare(&fold);
	mn_rows_close(&fold);
	mn_reclaim(U64_MAX, &fold);
	mn_collect(table_is_above(MN_FRAMES, HALF));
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
			mn_tidy_set_alarm(table);
		}
	}
	WRITE_ONCE(alarmed, false);
}

static void notify_clients(void)
{
	struct mn_hold *hold;

	mn_for_each_hold(hold)
		if (hold->notify && !hold->notified)
			hold->notified = mn_notify_crowded(hold);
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

static void make_room(void)
{
	const bool by_alarm = READ_ONCE(alarmed);
	const unsigned long start = jiffies;
	enum mn_fold_level level;

	for (level = 0; level < MN_NR_FOLD_LEVELS && store_is_above(level_needs[level]); level++)
		fold_at(level);
	if (by_alarm && store_is_above(CROWDED))
		notify_clients();

	rested_at = jiffies + REST_FACTOR * (jiffies - start) + 1;
	WRITE_ONCE(next_alarm_at, rested_at + (store_is_above(8) ? FULL_REST : 0));
	rearm();
}

static void tidy(struct work_struct *work)
{
	mutex_lock(&mn_lock);
	if (yields_to_reader())
		queue_delayed_work(workqueue, &tidy_work, READER_SILENCE / 10);
	else
		make_room();
	mutex_unlock(&mn_lock);
}

/* The client has all the rows that it was sent, so there may be some to drop now. */
void mn_tidy_confirm(struct mn_hold *hold)
{
	hold->unconfirmed = false;
	hold->notified = false;
	if (hold->standing ? yielding_to_readers : store_is_above(CROWDED))
		mod_delayed_work(workqueue, &tidy_work, time_until(rested_at));
}

int __init mn_tidy_init(void)
{
	workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 1);
	return workqueue ? 0 : -ENOMEM;
}

/* No probe may be running. */
void mn_tidy_exit(void)
{
	irq_work_sync(&alarm_work);
	cancel_delayed_work_sync(&tidy_work);
	destroy_workqueue(workqueue);
}
