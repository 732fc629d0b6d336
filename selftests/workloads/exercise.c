// SPDX-License-Identifier: GPL-2.0
/*
 * exercise STEP... </dev/memnode_exerciser
 *
 * Makes known allocations for the test scripts. They stay live for as long as
 * anybody has that descriptor open.
 *
 *	pages=HOME, objects=HOME, sites=HOME	what to allocate, and where;
 *						the first step on a descriptor
 *	cache=NAME				before that, the objects' cache
 *	on=NODE					move to that node's CPUs
 *	alloc=N, free=N, rcu_free=N
 *	name=COMM
 *	wait=FIFO				until it is opened for writing
 *	thread=1				do the rest in a new thread
 */
#include <err.h>
#include <fcntl.h>
#include <numa.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "selftests/modules/exerciser/ioctl.h"

#define CAPACITY 20000
#define OBJECT_SIZE 100

static const char *cache = "";

static void *run_steps(void *steps);

static int create(enum exerciser_source source, unsigned int home)
{
	struct exerciser_spec spec = {
		.source = source,
		.flags = ON_NODE | THISNODE,
		.capacity = CAPACITY,
		.node = home,
		.size = source == FROM_CACHE ? OBJECT_SIZE : 0,
	};

	snprintf(spec.cache, sizeof(spec.cache), "%s", cache);
	return ioctl(STDIN_FILENO, EXERCISER_CREATE, &spec);
}

static int repeat(unsigned long request, unsigned int count,
		  enum exerciser_disposal disposal)
{
	struct exerciser_step step = { .count = count, .disposal = disposal };

	return ioctl(STDIN_FILENO, request, &step);
}

static int finish_in_thread(char **steps)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_steps, steps) ||
	    pthread_join(thread, NULL))
		return -1;
	exit(EXIT_SUCCESS);
}

static int run_step(const char *name, const char *value, char **rest)
{
	unsigned int number = strtoul(value, NULL, 10);

	if (!strcmp(name, "pages"))
		return create(FROM_PAGES, number);
	if (!strcmp(name, "objects"))
		return create(FROM_CACHE, number);
	if (!strcmp(name, "sites"))
		return create(FROM_NUMBERED_SITES, number);
	if (!strcmp(name, "cache")) {
		cache = value;
		return 0;
	}
	if (!strcmp(name, "on"))
		return numa_run_on_node((int)number);
	if (!strcmp(name, "alloc"))
		return repeat(EXERCISER_ALLOC, number, BY_PLAIN_FREE);
	if (!strcmp(name, "free"))
		return repeat(EXERCISER_FREE, number, BY_PLAIN_FREE);
	if (!strcmp(name, "rcu_free"))
		return repeat(EXERCISER_FREE, number, BY_CALL_RCU);
	if (!strcmp(name, "name"))
		return prctl(PR_SET_NAME, value);
	if (!strcmp(name, "wait"))
		return close(open(value, O_RDONLY));
	if (!strcmp(name, "thread"))
		return finish_in_thread(rest);
	errx(EXIT_FAILURE, "unknown step '%s'", name);
}

static void *run_steps(void *steps)
{
	for (char **step = steps; *step; step++) {
		char *value = *step;
		const char *name = strsep(&value, "=");

		if (run_step(name, value ? value : "", step + 1))
			err(EXIT_FAILURE, "%s", name);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(EXIT_FAILURE, "usage: exercise STEP...");
	run_steps(argv + 1);
	return EXIT_SUCCESS;
}
