// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "source/capture/live_rows.h"

/* So many empty levels are not worth pruning. */
#define SPARE_LEVELS 65536

static void set_levels(struct row_table *table, const struct interval *interval)
{
	for (size_t i = 0; i < interval->nr_levels; i++)
		row_table_set(table, &interval->levels[i]);
}

static void follow_levels(struct live_rows *live,
			  const struct interval *interval)
{
	set_levels(&live->levels, interval);
	if (live->levels.count < 2 * live->nr_kept + SPARE_LEVELS)
		return;
	row_table_prune(&live->levels);
	row_table_prune(&live->before);
	live->nr_kept = live->levels.count;
}

void live_rows_skip(struct live_rows *live, const struct interval *interval)
{
	set_levels(&live->before, interval);
	follow_levels(live, interval);
	live->nr_skipped++;
}

/* The live row that moved pages join. */
static struct row arrival(const struct row *move)
{
	struct row row = *move;

	row.kind = MEMNODE_ROW_LIVE;
	row.home = move->to_node;
	row.to_node = NO_NODE;
	row.move_cause = 0;
	return row;
}

void live_rows_add(struct live_rows *live, const struct interval *interval)
{
	follow_levels(live, interval);
	row_table_free(&live->last);
	for (size_t i = 0; i < interval->snapshot.nr_rows; i++) {
		struct row row = interval->snapshot.rows[i];

		if (row.kind == MEMNODE_ROW_LIVE)
			row_table_add(&live->last, &row);
		else if (row.kind == MEMNODE_ROW_MOVE && !row.mapper &&
			 !row_is_local_move(&row))
			row = arrival(&row);
		else
			continue;
		if (live->nr_skipped)
			row_table_add(&live->gained, &row);
	}
	live->nr_added++;
}

struct amount live_rows_amount(const struct live_rows *live,
			       const struct row *row, uint64_t *doubt)
{
	struct amount most = row->amount, gained;
	uint64_t older, least;

	*doubt = 0;
	if (live->with_older || live->nr_added == 1 || !live->nr_skipped)
		return most;

	/* The module has put rows of any age together in this one. */
	if (row->origin->owner->flags) {
		*doubt = most.count;
		return most;
	}
	gained = row_table_amount(&live->gained, row);
	if (gained.count < most.count)
		most = gained;
	older = MIN(row_table_amount(&live->before, row).count,
		    row->amount.count);
	least = MAX(row->amount.count - older,
		    row_table_amount(&live->last, row).count);
	*doubt = most.count - MIN(least, most.count);
	return most;
}

void live_rows_free(struct live_rows *live)
{
	row_table_free(&live->before);
	row_table_free(&live->levels);
	row_table_free(&live->gained);
	row_table_free(&live->last);
}
