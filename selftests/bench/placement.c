// SPDX-License-Identifier: GPL-2.0
/*
 * placement MEMNODECTL: what reading the placement of a large workload costs the
 * report, the tool and the workload. It needs no module.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/report.h"
#include "source/placement/survey.h"
#include "util/file.h"

#define DURATION 2 /* seconds of diagnose */
#define WINDOWS 20 /* of a second each, in a repeating run */

#define MOST_SECONDS_LATE 1.0 /* for both ends of the window */
#define MOST_ADDED_STALL (50 * NSEC_PER_MSEC)
#define MOST_REPEATING_PERCENT 2.5

#define STACK_BYTES 65536

struct subject {
	const char *name;
	void (*build)(size_t count);
	size_t count;
	bool whole_system; /* is the scope, rather than its process */
};

/* Written by the workload. */
static struct {
	_Atomic uint64_t longest_stall;
	_Atomic bool ready;
} * shared;

static char *map(size_t bytes, int flags)
{
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_ANONYMOUS | flags, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	return memory;
}

static pid_t fork_mortal(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(EXIT_FAILURE, "fork");
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void build_threads(size_t count)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	while (count--) {
		if (pthread_create(&thread, &attributes, idle, NULL))
			errx(EXIT_FAILURE, "cannot start a thread");
	}
}

static char *fill(size_t bytes)
{
	char *memory = map(bytes, MAP_PRIVATE);

	madvise(memory, bytes, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < bytes; i += (size_t)getpagesize())
		memory[i] = 1;
	return memory;
}

static void build_mappings(size_t count)
{
	const size_t page = (size_t)getpagesize();
	char *memory = fill(count * page);

	for (size_t i = 0; i < count; i += 2) {
		if (mprotect(memory + i * page, page, PROT_READ))
			err(EXIT_FAILURE, "mprotect");
	}
}

static void build_pages(size_t mib)
{
	fill(mib << 20);
}

static void build_processes(size_t count)
{
	while (count--) {
		if (!fork_mortal()) {
			pause();
			_exit(EXIT_SUCCESS);
		}
	}
}

/* Both calls wait for whoever holds the address space's lock. */
static _Noreturn void serve(void)
{
	for (shared->ready = true;; usleep(500)) {
		const uint64_t start = monotonic_now();
		uint64_t stall;

		munmap(map(1, MAP_PRIVATE), 1);
		stall = monotonic_now() - start;
		if (stall > shared->longest_stall)
			shared->longest_stall = stall;
	}
}

static pid_t start(const struct subject *subject)
{
	pid_t pid;

	shared->ready = false;
	pid = fork_mortal();
	if (!pid) {
		subject->build(subject->count);
		serve();
	}
	while (!shared->ready) {
		if (waitpid(pid, NULL, WNOHANG))
			errx(EXIT_FAILURE, "cannot make %s", subject->name);
		usleep(10000);
	}
	return pid;
}

/* The longest since the last call. A stall is noted only once it has ended. */
static uint64_t take_stall(void)
{
	usleep(50000);
	return atomic_exchange(&shared->longest_stall, 0);
}

static double to_milliseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_MSEC;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Returns how many seconds late the report came. */
static double diagnose(const char *tool, const struct scope *scope,
		       double *cpu_seconds)
{
	const uint64_t began = monotonic_now();
	struct rusage usage;
	int status;

	if (!fork_mortal()) {
		execl(tool, tool, "diagnose", "-o", "/dev/null", "--duration",
		      xformat("%d", DURATION),
		      scope->nr_ids ? xformat("-p%d", scope->ids[0]) : NULL,
		      NULL);
		err(EXIT_FAILURE, "%s", tool);
	}
	if (wait3(&status, 0, &usage) < 0 || status)
		errx(EXIT_FAILURE, "diagnose failed");
	*cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
	return to_seconds(monotonic_now() - began) - DURATION;
}

static enum run_state wait_for(__attribute__((unused)) struct loop *loop,
			       struct pollfd *fds, nfds_t count,
			       uint64_t deadline)
{
	const uint64_t now = monotonic_now();

	poll(fds, count, (int)((MAX(deadline, now) - now) / NSEC_PER_MSEC) + 1);
	return RUN_CONTINUES;
}

/* The first window has the cost of the start, which diagnose shows. */
static uint64_t cpu_time_after_first;

static int analyse(__attribute__((unused)) struct loop *loop,
		   struct window *window,
		   __attribute__((unused)) struct error *error)
{
	const struct query query = { .trackers = TRACK_ALL };

	report_free(report_new(&window->snapshot, &query, &window->facts));
	if (window->is_first)
		cpu_time_after_first =
			clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
	return 0;
}

/* As watch does, but without the module. Returns the percentage of a CPU. */
static double repeat(const struct scope *scope)
{
	struct loop loop = {
		.sources = survey_open(scope, SURVEY_REPEATS),
		.facts = &(struct run_facts){},
		.schedule = { .period = NSEC_PER_SEC,
			      .count = 1 + WINDOWS,
			      .end = NO_DEADLINE },
		.wait = wait_for,
		.consume = analyse,
	};
	uint64_t cpu_time;
	struct error error;

	loop.schedule.start = monotonic_now();
	if (loop_run(&loop, &error))
		errx(EXIT_FAILURE, "%s", error.text);
	cpu_time = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) -
		   cpu_time_after_first;
	sources_close(loop.sources);
	return 100 * to_seconds(cpu_time) / WINDOWS;
}

static bool measure(const char *tool, const struct subject *subject)
{
	pid_t pid = start(subject);
	const struct scope process = { SCOPE_PROCESSES, &pid, .nr_ids = 1 };
	const struct scope *scope = subject->whole_system ? &whole_system :
							    &process;
	uint64_t alone, by_numa_maps, by_tool, walk;
	double late, cpu_seconds, percent;
	bool within;

	take_stall();
	sleep(DURATION);
	alone = take_stall();
	walk = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
	free(file_read("/proc/%d/numa_maps", pid));
	walk = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - walk;
	by_numa_maps = take_stall();
	late = diagnose(tool, scope, &cpu_seconds);
	by_tool = take_stall();
	percent = repeat(scope);
	kill(pid, SIGKILL);
	while (wait(NULL) > 0)
		;

	within = late <= MOST_SECONDS_LATE &&
		 by_tool <= alone + MOST_ADDED_STALL &&
		 percent <= MOST_REPEATING_PERCENT;
	printf("%-22s %6.2f %6.2f %9.1f%% %8.1f %6.1f %9.1f %9.1f%s\n",
	       subject->name, late, cpu_seconds, percent,
	       to_milliseconds(by_tool), to_milliseconds(alone),
	       to_milliseconds(by_numa_maps), to_milliseconds(walk),
	       within ? "" : "  FAILS");
	fflush(stdout);
	return within;
}

int main(int argc, char **argv)
{
	/* The smaller of the two sizes is about the most that is not only probed. */
	static const struct subject subjects[] = {
		{ "5,000 threads", build_threads, .count = 5000 },
		{ "60,000 mappings", build_mappings, .count = 60000 },
		{ "1.9 GiB of base pages", build_pages, .count = 1950 },
		{ "6 GiB of base pages", build_pages, .count = 6144 },
		{ "2,000 processes", build_processes, .count = 2000 },
		{ "the same, no scope", build_processes, 2000, true },
	};
	bool within = true;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: placement MEMNODECTL");
	shared = (void *)map(sizeof(*shared), MAP_SHARED);
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	printf("%-22s %13s %10s %25s %9s\n", "", "diagnose, s", "repeating",
	       "longest stall, ms", "numa_maps");
	printf("%-22s %6s %6s %10s %8s %6s %9s %9s\n", "workload", "late",
	       "CPU", "CPU", "diagnose", "alone", "numa_maps", "CPU, ms");
	fflush(stdout);
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		within &= measure(argv[1], &subjects[i]);
	printf("Bounds: %.1f s late, %.1f%% of a CPU, and a stall of %.0f ms more than alone.\n",
	       MOST_SECONDS_LATE, MOST_REPEATING_PERCENT,
	       to_milliseconds(MOST_ADDED_STALL));
	return within ? EXIT_SUCCESS : EXIT_FAILURE;
}
