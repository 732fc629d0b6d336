// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "source/capture/bandwidth_sum.h"
#include "util/alloc.h"

/* A warning has its count in it, so each interval may word one differently. */
#define MOST_WARNINGS 8

static void add_rows(struct bandwidth *sum, const struct bandwidth *interval)
{
	struct bandwidth_row *rows = xzalloc(sum->nr_rows + interval->nr_rows,
					     sizeof(*rows));
	size_t count = 0;

	for (size_t i = 0; i < sum->nr_rows; i++) {
		rows[count] = sum->rows[i];
		rows[count++].readings[GAUGE_OCCUPANCY].bytes = 0;
	}
	for (size_t i = 0; i < interval->nr_rows; i++) {
		rows[count] = interval->rows[i];
		if (!sum->by_thread)
			rows[count].thread = (struct thread_name){};
		count++;
	}
	free(sum->rows);
	sum->rows = rows;
	sum->nr_rows = count;
	bandwidth_merge_rows(sum, &(const struct query){});
}

void bandwidth_sum_add(struct bandwidth *sum, const struct bandwidth *interval,
		       bool by_thread)
{
	if (interval->unavailable) {
		bandwidth_free(sum);
		sum->unavailable = interval->unavailable;
	}
	if (sum->unavailable)
		return;

	sum->nanoseconds += interval->nanoseconds;
	sum->by_thread = by_thread && interval->by_thread;
	sum->nr_ids = MAX(sum->nr_ids, interval->nr_ids);
	for (enum omission i = 0; i < NR_OMISSIONS; i++)
		sum->missed[i] = MAX(sum->missed[i], interval->missed[i]);
	for (size_t i = 0; i < interval->warnings.count &&
			   sum->warnings.count < MOST_WARNINGS;
	     i++)
		strings_add_once(&sum->warnings,
				 xstrcopy(interval->warnings.items[i]));
	add_rows(sum, interval);
}
