// SPDX-License-Identifier: GPL-2.0
/*
 * lock_delay: on one CPU, has the module start, sweep, collect and stop, while a
 * real-time thread keeps taking its lock. For each phase, prints the most CPU
 * time that others got while that thread waited, in nanoseconds.
 */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "lib/batch.h"
#include "lib/query.h"
#include "lib/task.h"

#define PERIOD_NS 500000
#define OBJECTS_KEPT 200000
#define WINDOWS 12
#define PROCESSES 600

static _Atomic int64_t longest;
static clockid_t idle_clock;

/* Its CPU time is the time in which nobody else wanted to run. */
static void *stay_idle(void *unused)
{
	MUST(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }));
	for (;;)
		sched_yield();
	return unused;
}

static int64_t busy_time(void)
{
	struct timespec idle;

	clock_gettime(idle_clock, &idle);
	return (int64_t)monotonic_ns() - idle.tv_sec * 1000000000LL -
	       idle.tv_nsec;
}

/* Without a hold, CONFIRM takes the lock and fails. */
static void *take_lock(void *unused)
{
	static struct client client;

	client_open(&client);
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	for (;;) {
		int64_t delay = -busy_time();

		client_command(&client, MEMNODE_CMD_CONFIRM);
		delay += busy_time();
		if (delay > longest)
			longest = delay;
		nanosleep(&(struct timespec){ .tv_nsec = PERIOD_NS }, NULL);
	}
	return unused;
}

/* The worker gets time to finish. */
static void end_phase(const char *name)
{
	nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
	printf("%s %" PRId64 "\n", name, atomic_exchange(&longest, 0));
}

static void do_nothing(long unused __attribute__((unused)))
{
}

int main(void)
{
	const int kept = BATCH(.source = FROM_CACHE, .size = 600,
			       .capacity = OBJECTS_KEPT);
	const int sites = BATCH(.source = FROM_NUMBERED_SITES, .size = 64,
				.capacity = WINDOWS * EXERCISER_NUMBERED_SITES);
	pthread_t idle, taker;
	struct session *s;

	if (pthread_create(&idle, NULL, stay_idle, NULL) ||
	    pthread_getcpuclockid(idle, &idle_clock) ||
	    pthread_create(&taker, NULL, take_lock, NULL))
		die("cannot start the threads");
	/* So that the module's worker, with the lock, does not wait for this thread. */
	MUST(setpriority(PRIO_PROCESS, 0, 15));

	s = SESSION(.trackers = TRACK_PAGES | TRACK_SLAB,
		    .keys = MEMNODE_KEY_SITE | MEMNODE_KEY_PROCESS);
	end_phase("start");

	/* Each window leaves a thousand cohorts to merge. */
	BATCH_ALLOC(kept, OBJECTS_KEPT);
	for (int i = 0; i < WINDOWS; i++) {
		BATCH_ALLOC(sites, EXERCISER_NUMBERED_SITES);
		session_next(s);
	}
	end_phase("sweeps");

	for (int i = 0; i < PROCESSES; i++) {
		join(spawn(do_nothing, 0));
		if (i % 100 == 0)
			session_next(s);
	}
	end_phase("collection");

	session_end(s);
	end_phase("stop");
	return 0;
}
