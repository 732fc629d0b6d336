/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hold that samples accesses:
 *
 *	struct sampling *s = SAMPLING(timer_source(997), .keys = MEMNODE_KEY_PAGE);
 *
 *	do_the_work();
 *	sampling_next(s);
 *	EXPECT_LT(0, SAMPLES(s, .from = buffer, .bytes = 4096, .home = IS(1)));
 *	sampling_end(s);
 *
 * MEMNODE_VERBOSE=1 prints the rows.
 */
#ifndef SELFTESTS_ACCESS_H
#define SELFTESTS_ACCESS_H

#include "query.h"
#include "source.h"

#define TRACK_ACCESS (1U << MEMNODE_TRACKER_ACCESS)
#define EVERY_KEY (2U * MEMNODE_KEY_SAMPLE_LOG - 1)

/* CODE or DATUM. */
struct place {
	int64_t address, offset;
	char *name, *module;
};

/* What the module did not send is NULL or ABSENT. */
struct access {
	int64_t count, cpu_node, home, period, latency;
	uint32_t flags;
	int64_t pid, time, address, pfn, offset;
	int64_t device, inode, generation;
	int64_t op, size, data_src;
	struct place code, datum;
	const struct owner *owner;
	const struct origin *origin;
	const struct cache *cache;
};

struct sampling {
	struct session *session;
	/* Of the reply to SAMPLE. */
	uint32_t flags;
	struct access *rows;
	size_t nr_rows;
	/* Of all windows so far. */
	struct memnode_sample *log;
	size_t nr_logged;
	int64_t nr_dropped;
};

#define for_each_access(row, sampling)                    \
	for (const struct access *row = (sampling)->rows; \
	     row < (sampling)->rows + (sampling)->nr_rows; row++)

/* Takes the fields of struct hold, to whose trackers it adds TRACK_ACCESS. */
#define SAMPLING(source, ...) \
	sampling_start(source, (struct hold){ __VA_ARGS__ })
struct sampling *sampling_start(struct source source, struct hold hold);
/* Closes the window and reads its rows, in place of the last ones. */
void sampling_next(struct sampling *sampling);
/* The same, with the live rows of ALL_LIVE. */
void sampling_next_all_live(struct sampling *sampling);
/* As sampling_next(), but adds them to the last ones. */
void sampling_more(struct sampling *sampling);
/* As sampling_next(), but with ACCESS_ONLY. */
void sampling_drain(struct sampling *sampling);
void sampling_end(struct sampling *sampling);
/* What the last window added to a cause in MISSED. */
int64_t sampling_missed(const struct sampling *sampling, const char *cause);

/* A field that is left out matches every row. Strings are globs. */
struct access_filter {
	struct match home, cpu_node, pid, tid, cgroup, ip;
	struct match pfn, offset, inode, op, size, data_src, datum_offset;
	/* A range of user addresses. */
	const void *from;
	size_t bytes;
	const char *symbol, *module, *datum, *datum_module, *cache, *site;
	uint32_t flags, not_flags;
};

struct access_sums {
	int64_t count, latency, period;
};

struct access_sums access_query(const struct sampling *sampling,
				const struct access_filter *filter);
#define SUMS(sampling, ...) \
	access_query(sampling, &(const struct access_filter){ __VA_ARGS__ })
#define SAMPLES(...) (SUMS(__VA_ARGS__).count)
#define AT(address) .from = (address), .bytes = 1

#endif
