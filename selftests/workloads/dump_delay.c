// SPDX-License-Identifier: GPL-2.0
/*
 * dump_delay: fills the tables, then dumps them while a real-time thread on the
 * same CPU keeps asking to run. Prints the rows, the nanoseconds of the dump,
 * and the longest that the thread was kept waiting.
 */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>

#include "lib/batch.h"
#include "lib/query.h"
#include "lib/util.h"

#define NAMES 20
#define PERIOD_NS 50000

static atomic_bool dumping = true;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void *measure_delay(void *result)
{
	const struct timespec period = { .tv_nsec = PERIOD_NS };
	int64_t *longest = result;

	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	while (dumping) {
		int64_t delay = -now() - PERIOD_NS;

		nanosleep(&period, NULL);
		delay += now();
		if (delay > *longest)
			*longest = delay;
	}
	return NULL;
}

/* Each name makes the thousand sites another thousand rows. */
static void fill_tables(void)
{
	int batch = BATCH(.source = FROM_NUMBERED_SITES,
			  .capacity = NAMES * EXERCISER_NUMBERED_SITES);
	char name[16];

	for (int i = 0; i < NAMES; i++) {
		snprintf(name, sizeof(name), "name%d", i);
		MUST(prctl(PR_SET_NAME, name));
		BATCH_ALLOC(batch, EXERCISER_NUMBERED_SITES);
	}
}

int main(void)
{
	struct session *s = SESSION(.trackers = TRACK_PAGES,
				    .keys = MEMNODE_KEY_STACK |
					    MEMNODE_KEY_PROCESS);
	int64_t start, longest = 0;
	pthread_t thread;

	/* khugepaged would hold the CPU while it copies a huge page of rows. */
	MUST(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	fill_tables();
	if (pthread_create(&thread, NULL, measure_delay, &longest))
		die("cannot start a thread");
	start = now();
	session_next(s);
	dumping = false;
	pthread_join(thread, NULL);

	if (!PAGES(s, ALLOC, .flags = MEMNODE_ROW_F_OVERFLOW))
		die("the tables were not full");
	printf("%zu %" PRId64 " %" PRId64 "\n", s->nr_rows, now() - start,
	       longest);
	return 0;
}
