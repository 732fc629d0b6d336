// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/bandwidth.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

const char *gauge_name(enum gauge gauge)
{
	static const char *const names[NR_GAUGES] = {
		[GAUGE_OCCUPANCY] = "llc_occupancy_bytes",
		[GAUGE_LOCAL] = "local_bytes",
		[GAUGE_TOTAL] = "total_bytes",
		[GAUGE_REMOTE] = "remote_bytes",
	};

	return names[gauge];
}

const char *omission_name(enum omission omission)
{
	static const char *const names[NR_OMISSIONS] = {
		[OMITTED_NO_ID] = "no_monitoring_id",
		[OMITTED_OTHER_RUN] = "other_run",
		[OMITTED_REFUSED] = "refused",
	};

	return names[omission];
}

/* A sum that lacks a part would pass for the whole. */
static void add_readings(struct reading *sums, const struct reading *parts)
{
	for (enum gauge i = 0; i < NR_GAUGES; i++) {
		if (!sums[i].unavailable)
			sums[i].unavailable = parts[i].unavailable;
		sums[i].bytes = sums[i].unavailable ?
					0 :
					sums[i].bytes + parts[i].bytes;
	}
}

/* The counters are read in turn, so the local one may be a little ahead. */
static void derive_remote(struct reading *readings)
{
	const struct reading *total = &readings[GAUGE_TOTAL];
	const struct reading *local = &readings[GAUGE_LOCAL];
	struct reading *remote = &readings[GAUGE_REMOTE];

	remote->unavailable = total->unavailable ? total->unavailable :
						   local->unavailable;
	if (!remote->unavailable && total->bytes > local->bytes)
		remote->bytes = total->bytes - local->bytes;
}

static int by_identity(const void *left, const void *right)
{
	const struct bandwidth_row *a = left, *b = right;

	if (a->thread.tid != b->thread.tid)
		return COMPARE(a->thread.tid, b->thread.tid);
	if (a->domain.node != b->domain.node)
		return COMPARE(a->domain.node, b->domain.node);
	return COMPARE(a->domain.l3, b->domain.l3);
}

static int by_weight(const void *left, const void *right)
{
	static const enum gauge order[] = { GAUGE_TOTAL, GAUGE_LOCAL,
					    GAUGE_OCCUPANCY };
	const struct bandwidth_row *a = left, *b = right;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		int sign = COMPARE(b->readings[order[i]].bytes,
				   a->readings[order[i]].bytes);

		if (sign)
			return sign;
	}
	return by_identity(left, right);
}

static bool is_wanted(const struct bandwidth_row *row,
		      const struct query *query)
{
	return !query->by_node || row->domain.node == NO_NODE ||
	       node_set_has(&query->nodes, row->domain.node);
}

void bandwidth_merge_rows(struct bandwidth *bandwidth,
			  const struct query *query)
{
	struct bandwidth_row *rows = bandwidth->rows;
	size_t kept = 0;

	qsort(rows, bandwidth->nr_rows, sizeof(*rows), by_identity);
	for (size_t i = 0; i < bandwidth->nr_rows; i++) {
		if (kept && !by_identity(&rows[kept - 1], &rows[i]))
			add_readings(rows[kept - 1].readings, rows[i].readings);
		else if (is_wanted(&rows[i], query))
			rows[kept++] = rows[i];
	}
	bandwidth->nr_rows = kept;
}

void bandwidth_finish(struct bandwidth *bandwidth, const struct query *query)
{
	if (!bandwidth->nr_rows)
		return;

	bandwidth_merge_rows(bandwidth, query);
	for (size_t i = 0; i < bandwidth->nr_rows; i++) {
		derive_remote(bandwidth->rows[i].readings);
		add_readings(bandwidth->summary, bandwidth->rows[i].readings);
	}
	qsort(bandwidth->rows, bandwidth->nr_rows, sizeof(*bandwidth->rows),
	      by_weight);
	if (bandwidth->nr_rows > query->top) {
		bandwidth->rows_omitted = bandwidth->nr_rows - query->top;
		bandwidth->nr_rows = query->top;
	}
}

uint64_t bandwidth_rate(const struct bandwidth *bandwidth, uint64_t bytes)
{
	return (uint64_t)((double)bytes * NSEC_PER_SEC /
			  (double)bandwidth->nanoseconds);
}

void bandwidth_free(struct bandwidth *bandwidth)
{
	strings_free(&bandwidth->warnings);
	free(bandwidth->rows);
	*bandwidth = (struct bandwidth){};
}
