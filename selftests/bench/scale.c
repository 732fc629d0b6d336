// SPDX-License-Identifier: GPL-2.0
/*
 * The tool's time and memory for a report on many rows: from the module's
 * replies, which are made up here, to JSON with every row.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool/machine.h"
#include "output/json/json.h"

#define SITES 1000
#define FEW_ROWS 100000
#define MANY_ROWS 1000000
/* Sorting adds a fifth, and the larger run misses the CPU's caches more. */
#define MOST_TIME_GROWTH 2.0
#define MOST_MEMORY_GROWTH 1.25

struct cost {
	double microseconds, bytes; /* for each row */
};

static void describe_rows(struct machine *m, uint64_t count)
{
	uint64_t frames[SITES], owner = 0;
	char name[32];

	for (int i = 0; i < SITES; i++) {
		snprintf(name, sizeof(name), "site_%d", i);
		frames[i] = DESCRIBE(m, FRAME_GET, STR(NAME, name));
	}
	for (uint64_t i = 0; i < count; i++) {
		if (i % SITES == 0)
			owner = DESCRIBE(m, OWNER_GET, U32(PID, 1 + i / SITES),
					 STR(NAME, "worker"));
		ROW(m, FREE, .other = 1, .count = 1 + i * 7919 % 10007,
		    .origin = DESCRIBE(m, ORIGIN_GET,
				       U64(FRAME, frames[i % SITES]),
				       U64(OWNER, owner)));
	}
}

static int report_on(uint64_t count)
{
	struct query query = { .trackers = TRACK_PAGES, .top = ALL_ROWS };
	FILE *sink = fopen("/dev/null", "we");
	struct baseline baseline = {};
	struct report *report;
	struct machine m;

	machine_init(&m, 2);
	describe_rows(&m, count);
	snapshot_subtract(&m.snapshot, &baseline);
	snapshot_resolve(&m.snapshot, &m.names);
	key_list_add(&query.by, key_find("site"));
	key_list_add(&query.by, key_find("process"));
	report = report_new(&m.snapshot, &query, &m.facts);
	if (sink)
		json_report(sink, report);
	return !sink || report->sections[0].rows.count != count;
}

static double microseconds(struct timeval time)
{
	return time.tv_sec * 1e6 + time.tv_usec;
}

static struct cost measure(uint64_t count)
{
	pid_t child = fork();
	struct rusage usage;
	struct cost cost;
	int status;

	if (!child)
		_exit(report_on(count));
	if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
		errx(EXIT_FAILURE, "the report does not have every row");

	cost.microseconds =
		(microseconds(usage.ru_utime) + microseconds(usage.ru_stime)) /
		count;
	cost.bytes = usage.ru_maxrss * 1024.0 / count;
	printf("%9lu %9.2f %6.0f %10.2f %9.0f\n", count,
	       cost.microseconds * count / 1e6, usage.ru_maxrss / 1024.0,
	       cost.microseconds, cost.bytes);
	return cost;
}

int main(void)
{
	struct cost few, many;

	printf("\nmemnodectl's CPU time and memory for a JSON report\n\n");
	printf("     rows   seconds    MiB  us a row   B a row\n");
	few = measure(FEW_ROWS);
	many = measure(MANY_ROWS);
	if (many.microseconds > MOST_TIME_GROWTH * few.microseconds ||
	    many.bytes > MOST_MEMORY_GROWTH * few.bytes)
		errx(EXIT_FAILURE,
		     "MISSED: the cost of a row grows with their number");
	return EXIT_SUCCESS;
}
